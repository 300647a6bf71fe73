# Sources that the build makes from other files.
set(GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
find_program(FLATC flatc REQUIRED)

# Compiles FlatBuffers schemas of the current folder to FOLDER/NAME_generated.h.
function(reckon_schemas target)
  foreach(schema ${ARGN})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${schema})
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path STEM name)
    set(header ${GENERATED_DIR}/${folder}/${name}_generated.h)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${FLATC} --cpp --scoped-enums -o ${GENERATED_DIR}/${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
      DEPENDS ${ARGN})
    target_sources(${target} PRIVATE ${header})
  endforeach()
endfunction()

# Defines `std::string_view reckon::FUNCTION()`, which returns the bytes of a file.
function(reckon_embed target function path)
  set(source ${GENERATED_DIR}/embedded/${function}.cc)
  cmake_path(ABSOLUTE_PATH path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${source})
endfunction()

# The same for a file that the build makes.
function(reckon_embed_built target function path)
  set(source ${GENERATED_DIR}/embedded/${function}.cc)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -Dfunction=${function} -Dpath=${path} -Dsource=${source} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${path} ${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in)
  target_sources(${target} PRIVATE ${source})
endfunction()
