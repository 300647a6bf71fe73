cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build")

project(reckon VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Library headers are most of what the compiler and clang-tidy read, so a target's files are compiled in groups.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
# GCC 12 reports this one falsely inside Abseil and std::optional.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# It takes a file in a group for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

find_package(PkgConfig REQUIRED)
pkg_check_modules(rocksdb REQUIRED IMPORTED_TARGET rocksdb)
include(cmake/rdkafka.cmake)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(absl CONFIG REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(FlatBuffers CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

include(cmake/generate.cmake)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${GENERATED_DIR})

# A library of every source file in the current folder and below it.
function(reckon_library target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(${target} ${sources})
endfunction()

include(cmake/console.cmake)
foreach(folder base model client store ingest projections replay scheduler service query api cli)
  add_subdirectory(${folder})
endforeach()

# In a group of files GCC's budget for inlining runs out, and it then calls even FlatBuffers' accessors.
foreach(hot base model store ingest projections replay)
  target_compile_options(reckon_${hot} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300;--param=max-inline-insns-single=120;-fno-plt>")
endforeach()

include(cmake/package.cmake)

option(RECKON_TESTS "Build the tests and benchmarks" OFF)
if(RECKON_TESTS)
  add_subdirectory(tests)
endif()
