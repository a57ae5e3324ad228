add_library(cruller_crash OBJECT crash.c reproducer.c)
target_link_libraries(cruller_crash PUBLIC cruller_api)
# So that a crash's reproducer has every file that was read; see reproducer.c.
target_link_options(cruller_crash INTERFACE LINKER:--wrap=open)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(crash|reproducer)\\.c$")
add_executable(cruller ${sources})
add_executable(Cruller::command ALIAS cruller)
set_target_properties(cruller PROPERTIES EXPORT_NAME command
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(cruller PRIVATE cruller_crash cruller_api jansson mxml png z m)
file(RELATIVE_PATH path_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(cruller PRIVATE PATH_TO_LIBRARIES="${path_to_libraries}")
set_source_files_properties(argument.c PROPERTIES COMPILE_DEFINITIONS "${OPENCL_DEFINITIONS}")
# Start-up is a large part of a small compile, and a static program has nothing to load or relocate.
if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
  target_link_options(cruller PRIVATE -static)
endif()
