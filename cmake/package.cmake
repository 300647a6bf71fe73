# `cmake --install`, and the .deb.
include(GNUInstallDirs)
install(TARGETS reckon)

# The program writes its own manual page and completions, so they cannot fall behind it.
install(CODE "
  set(program \"$<TARGET_FILE:reckon>\")
  set(build_dir \"${PROJECT_BINARY_DIR}\")
  set(bin_dir \"${CMAKE_INSTALL_BINDIR}\")
  set(data_dir \"${CMAKE_INSTALL_DATADIR}\")
  set(man_dir \"${CMAKE_INSTALL_MANDIR}\")")
install(SCRIPT cmake/install_shell_files.cmake)
install(PROGRAMS ops/debian/kubectl_complete-reckon TYPE BIN)

install(FILES README.md CHANGELOG.md ${CONSOLE_DIR}/console-licenses.txt DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ops/grafana ops/kubernetes ops/prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR}/ops)
install(FILES ops/debian/reckon.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ops/debian/reckon.yaml DESTINATION /etc/reckon COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};reckon;Unspecified;/;${PROJECT_BINARY_DIR};reckon;service;/")
set(CPACK_PACKAGE_CONTACT "The reckon project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Event-sourced state store for Kubernetes batch schedulers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Keeps every watch event in a log, and serves views of it at any point in time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/ops/debian/conffiles)
include(CPack)
