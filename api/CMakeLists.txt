cruller_add_folder(cruller_backend cruller_llvm_bridge cruller_sim)
target_compile_definitions(cruller_api PUBLIC CRULLER_VERSION="${PROJECT_VERSION}")

# The public library. It hides its LLVM and its C++ runtime, so that a host may have others.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(cruller_library SHARED empty.c)
add_library(Cruller::cruller ALIAS cruller_library)
target_link_libraries(cruller_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,cruller_api>)
target_include_directories(cruller_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_options(
  cruller_library PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--build-id
  LINKER:-z,pack-relative-relocs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Some of LLVM's archives carry debugging data on which Valgrind gives up, for the whole host.
target_link_options(cruller_library PRIVATE $<$<CONFIG:Release>:LINKER:--strip-debug>)
set_target_properties(
  cruller_library PROPERTIES OUTPUT_NAME cruller EXPORT_NAME cruller PUBLIC_HEADER cruller.h
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Cruller)
write_basic_package_version_file(CrullerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
file(RELATIVE_PATH path_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cruller.pc.in cruller.pc @ONLY)
install(TARGETS cruller_library EXPORT Cruller INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT Cruller NAMESPACE Cruller:: FILE CrullerConfig.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/CrullerConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cruller.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
