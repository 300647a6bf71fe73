# Runs at install time, with the variables that package.cmake sets.

# A folder of its own, so that installs can run at once, and one by root leaves nothing behind.
string(RANDOM suffix)
set(made "${build_dir}/made-${suffix}")
file(MAKE_DIRECTORY "${made}")
execute_process(COMMAND "${program}" help --man COMMAND gzip -9n OUTPUT_FILE "${made}/reckon.1.gz"
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${program}" completion bash OUTPUT_FILE "${made}/reckon" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${program}" completion zsh OUTPUT_FILE "${made}/_reckon" COMMAND_ERROR_IS_FATAL ANY)
file(CREATE_LINK reckon "${made}/kubectl-reckon" SYMBOLIC)

macro(install_made name folder)
  set(destination "${folder}")
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  file(INSTALL DESTINATION "${destination}" TYPE FILE FILES "${made}/${name}")
endmacro()
install_made(reckon.1.gz "${man_dir}/man1")
install_made(reckon "${data_dir}/bash-completion/completions")
install_made(_reckon "${data_dir}/zsh/vendor-completions")
install_made(kubectl-reckon "${bin_dir}")
file(REMOVE_RECURSE "${made}")
