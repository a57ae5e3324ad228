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
  cruller_library PROPERTIES OUTPUT_NAME cruller EXPORT_NAME cruller
  PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/cruller.h VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
