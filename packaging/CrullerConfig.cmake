include("${CMAKE_CURRENT_LIST_DIR}/CrullerTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/CrullerKernels.cmake")
