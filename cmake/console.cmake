# Bundles console/ with the npm packages of its lockfile, and embeds the result in the library reckon_console.
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)
set(console_source ${PROJECT_SOURCE_DIR}/console)
set(CONSOLE_DIR ${GENERATED_DIR}/console)
file(MAKE_DIRECTORY ${CONSOLE_DIR})
file(GLOB_RECURSE console_files CONFIGURE_DEPENDS ${console_source}/src/*)

add_custom_command(
  OUTPUT ${CONSOLE_DIR}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${console_source}/package.json ${console_source}/package-lock.json .
  COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --no-update-notifier --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${console_source}/package.json ${console_source}/package-lock.json
  WORKING_DIRECTORY ${CONSOLE_DIR}
  COMMENT "Installing the console's npm packages")
add_custom_command(
  OUTPUT ${CONSOLE_DIR}/app.js ${CONSOLE_DIR}/app.css ${CONSOLE_DIR}/console-licenses.txt
  COMMAND ${NODE} ${console_source}/build.mjs ${CONSOLE_DIR}
  DEPENDS ${CONSOLE_DIR}/installed ${console_source}/build.mjs ${console_source}/tsconfig.json ${console_files}
  COMMENT "Bundling the console")

add_library(reckon_console)
reckon_embed(reckon_console ConsolePage ${console_source}/index.html)
reckon_embed_built(reckon_console ConsoleScript ${CONSOLE_DIR}/app.js)
reckon_embed_built(reckon_console ConsoleStyle ${CONSOLE_DIR}/app.css)
