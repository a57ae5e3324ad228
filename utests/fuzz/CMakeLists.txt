set(fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --cruller $<TARGET_FILE:cruller> --jobs 1)
add_test(NAME random_kernels COMMAND ${fuzz} --folder ${CMAKE_CURRENT_BINARY_DIR}/quick 0 12)
add_test(NAME random_kernels_long COMMAND ${fuzz} --folder ${CMAKE_CURRENT_BINARY_DIR}/long 12 300
         CONFIGURATIONS full)
add_test(NAME random_kernels_unoptimised
         COMMAND ${fuzz} --folder ${CMAKE_CURRENT_BINARY_DIR}/unoptimised "--mode=skl --disable-pass=all"
                 "--mode=gfx1100 --disable-pass=all" 0 4)

# The script builds this itself. It is listed here for the compiler's warnings and for lint.
add_library(fuzz_host_launch OBJECT host_launch.c)
