# Makes the static library cruller_<folder> of every C file below the current folder.
# The arguments are the libraries that it may use.
function(cruller_add_folder)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(cruller_${folder} STATIC ${sources})
  target_link_libraries(cruller_${folder} PUBLIC ${ARGN})
endfunction()
