# Writes the file `source`, which defines `function` to return the bytes at `path`.
file(SHA256 ${path} content_hash)
configure_file(${CMAKE_CURRENT_LIST_DIR}/embedded.cc.in ${source} @ONLY)
