set(fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --cruller $<TARGET_FILE:cruller> --jobs 1
         --folder ${CMAKE_CURRENT_BINARY_DIR}/work)
add_test(NAME random_kernels COMMAND ${fuzz} 0 120)
add_test(NAME random_kernels_unoptimised
         COMMAND ${fuzz} -t skl,gfx1100 "--settings=--disable-pass=all --verify" 120 8)
add_test(NAME random_kernels_long COMMAND ${fuzz} 1000 2000 CONFIGURATIONS full)
add_test(NAME random_kernels_pocl COMMAND ${fuzz} -t pocl 200 30 CONFIGURATIONS full)

# The script builds this itself. It is listed here for the compiler's warnings and for lint.
add_library(fuzz_host_launch OBJECT host_launch.c)
