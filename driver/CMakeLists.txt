file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cruller_opencl MODULE ${sources})
target_link_libraries(cruller_opencl PRIVATE Cruller::cruller Threads::Threads)
target_compile_definitions(cruller_opencl PRIVATE ${OPENCL_DEFINITIONS})
# Symbolic, or the table would lead back to the loader's functions of the same names. It is never
# unloaded, since a queue's thread may still be on its way out.
target_link_options(cruller_opencl PRIVATE LINKER:-Bsymbolic,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cruller_opencl PROPERTIES OUTPUT_NAME cruller-opencl INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
