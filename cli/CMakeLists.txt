file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cruller ${sources})
set_target_properties(cruller PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(cruller PRIVATE CRULLER_VERSION="${PROJECT_VERSION}")
target_link_libraries(cruller PRIVATE cruller_api -l:libjansson.a)
# Start-up is a large part of a small compile. At a fixed address, Clang's tables need no relocation.
target_link_options(cruller PRIVATE -no-pie -static-libstdc++ -static-libgcc LINKER:--as-needed)

include(GNUInstallDirs)
install(TARGETS cruller)
