# Makes the two files that llvm_bridge/ embeds: the library as one optimised module, with what it
# takes from libclc, and the declarations that every program sees.
set(llvm /usr/lib/llvm-22)
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/library.bc)
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.h)
set(STDLIB_BITCODE ${bitcode} PARENT_SCOPE)
set(STDLIB_PRELUDE ${prelude} PARENT_SCOPE)

file(GLOB sources CONFIGURE_DEPENDS *.cl)
file(GLOB headers CONFIGURE_DEPENDS *.clh)
set(modules)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${llvm}/bin/clang --target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL1.2 -O2 -Dcl_intel_subgroups
            -Xclang -disable-llvm-passes -fno-strict-aliasing -ffp-contract=off -Wall -Wextra -Werror
            -I ${PROJECT_SOURCE_DIR} -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} ${headers})
  list(APPEND modules ${name}.bc)
endforeach()

add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${llvm}/bin/llvm-link ${modules} -o own.bc
  COMMAND ${llvm}/bin/llvm-link own.bc --only-needed --internalize
          /usr/lib/clc/amdgcn-amd-amdhsa.bc -o linked.bc
  COMMAND ${llvm}/bin/opt -O2 -vectorize-slp=false -vectorize-loops=false -inline-threshold=10000
          -amdgpu-attributor-enable=false -amdgpu-simplify-libcall=false -strip-debug linked.bc
          -o ${bitcode}
  DEPENDS ${modules})

set(prelude_parts ${CMAKE_CURRENT_SOURCE_DIR}/intrinsics.clh
                  ${llvm}/lib/clang/22/include/opencl-c-base.h
                  ${CMAKE_CURRENT_SOURCE_DIR}/intel_sub_groups.clh
                  ${CMAKE_CURRENT_SOURCE_DIR}/long_atomics.clh
                  ${CMAKE_CURRENT_SOURCE_DIR}/storage_classes.clh)
add_custom_command(
  OUTPUT ${prelude}
  COMMAND ${CMAKE_COMMAND} -E cat ${prelude_parts} > ${prelude}
  DEPENDS ${prelude_parts})

add_custom_target(cruller_stdlib DEPENDS ${bitcode} ${prelude})
