set(folders ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
foreach(name installed embedded)
  add_test(NAME packaging_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${folders})
endforeach()
add_test(NAME packaging_debian COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debian.sh ${folders}
         CONFIGURATIONS full)
# Installing writes into the build folder. A user's program has no sanitizer's runtime.
set_tests_properties(packaging_installed packaging_embedded packaging_debian
                     PROPERTIES RESOURCE_LOCK installing LABELS unsanitized)
