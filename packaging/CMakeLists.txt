# What is installed, and the Debian package of it. Each file finds the others by a relative path.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Cruller)
set(documents_folder ${CMAKE_INSTALL_DATADIR}/doc/cruller)

install(TARGETS cruller EXPORT Cruller)
install(TARGETS cruller_library EXPORT Cruller INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# No .icd file is installed: applications would quietly pick a simulated GPU.
install(TARGETS cruller_opencl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

write_basic_package_version_file(CrullerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Cruller NAMESPACE Cruller:: FILE CrullerTargets.cmake DESTINATION ${package_folder})
install(FILES CrullerConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/CrullerConfigVersion.cmake
              ../cmake/CrullerKernels.cmake ../cmake/CrullerEmbed.cmake ../cmake/CrullerKernels.h.in
        DESTINATION ${package_folder})

file(RELATIVE_PATH path_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cruller.pc.in cruller.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cruller.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Made while installing, so that a build of the command and the driver alone can be installed.
set(manual ${CMAKE_CURRENT_BINARY_DIR}/cruller.1)
install(CODE "execute_process(COMMAND [[${CMAKE_CURRENT_SOURCE_DIR}/manual.sh]]
              [[$<TARGET_FILE:cruller>]] [[${PROJECT_DESCRIPTION}]]
              OUTPUT_FILE [[${manual}]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cruller.bash RENAME cruller
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ../README.md DESTINATION ${documents_folder})
install(FILES ../LICENSE RENAME copyright DESTINATION ${documents_folder})
install(DIRECTORY ../docs ../examples DESTINATION ${documents_folder})

# The notice of each package whose code is linked in, and the licences that those refer to.
foreach(package llvm-22-dev libclang-22-dev libclc-22 libc6-dev libstdc++6 libelf-dev libdw-dev
                libyaml-dev libmsgpack-dev libjansson-dev libmxml-dev libpng-dev libxxhash-dev
                libzstd-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} RENAME ${package} DESTINATION ${documents_folder}/notices)
endforeach()
foreach(licence Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence}
          DESTINATION ${documents_folder}/notices/common-licenses)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME cruller)
set(CPACK_PACKAGE_CONTACT "The Cruller contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Cruller compiles OpenCL C to GPU machine code, and runs that code on its own
simulators, so a kernel can be tested with no GPU. This package has the command,
the library and an OpenCL driver, which it does not register.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(CONFIGURE OUTPUT shlibs CONTENT "libcruller 0 cruller (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/installed_size.cmake)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, clinfo, cmake, pkgconf")
set(CPACK_VERBATIM_VARIABLES ON)
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
