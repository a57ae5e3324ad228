# Runs after CPack, which counts the library once more for each link to it. That would have apt
# announce twice the real size.
set(work "${CPACK_TOPLEVEL_DIRECTORY}/installed_size")
file(MAKE_DIRECTORY "${work}/control")

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" OUTPUT_VARIABLE output
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

run(du --summarize --apparent-size --block-size=1K "${CPACK_TEMPORARY_DIRECTORY}/usr")
string(REGEX MATCH "^[0-9]+" size "${output}")
run(dpkg-deb --control "${CPACK_PACKAGE_FILES}" control)
run(sed -i "s/^Installed-Size: .*/Installed-Size: ${size}/" control/control)
run(tar --create --gzip --file control.tar.gz --owner=root --group=root --sort=name -C control .)
run(ar rD "${CPACK_PACKAGE_FILES}" control.tar.gz)
