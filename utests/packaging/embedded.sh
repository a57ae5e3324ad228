#!/bin/bash
# Builds examples/embedded against an installed Cruller, and watches what is rebuilt.
. "$(dirname "$0")/common.sh"
install_and_move

configure() {
  cmake -S "$1" -B "$2" -G "${3-Ninja}" "-DCMAKE_PREFIX_PATH=$prefix"
}

# Builds, and lists what Cruller compiled.
compiled() {
  cmake --build "$1" | tee /dev/stderr | sed -n 's/.*Compiling kernels.//p' | sort | paste -sd ,
}

# Timestamps are coarse, so this waits until a change can be told from the last build.
rewrite() {
  touch built
  until [[ $1 -nt built ]]; do echo "$2" >"$1"; done
}

all='negate.cl for gfx1100,negate.cl for skl,scale.cl for gfx1100,scale.cl for skl'
scale='scale.cl for gfx1100,scale.cl for skl'
first='my prøject' second=elsewhere/deeper
mkdir elsewhere
cp -r "$source/examples/embedded" "$first"
cp -r "$source/examples/embedded" "$second"

configure "$first" 'first build'
expect "$all" compiled 'first build'
expect 'ninja: no work to do.' cmake --build 'first build'
'first build/list_kernels' >listed
expect 'scale for skl has scale' head -n 1 listed
expect 'negate for gfx1100 has negate' tail -n 1 listed
ctest --test-dir 'first build' | grep ' 0 tests failed out of 4'

# The same bytes from another folder and another generator, although they have line tables.
configure "$second" "$second/build" 'Unix Makefiles'
expect "$all" compiled "$second/build"
expect '' compiled "$second/build"
for file in 'first build'/filters.kernels/*.{bin,c,h}; do
  cmp "$file" "$second/build/${file#*/}"
done
rewrite "$second/include/factor.h" '#define FACTOR 4'
expect "$scale" compiled "$second/build"

# A header that changes, comes or goes rebuilds what includes it, and nothing else.
echo '#define FACTOR 4' >"$first/include/new one.h"
rewrite "$first/include/factor.h" '#include "new one.h"'
expect "$scale" compiled 'first build'
expect 'ninja: no work to do.' cmake --build 'first build'
{ ctest --test-dir 'first build' || true; } | grep ' 2 tests failed out of 4'
rewrite "$first/include/new one.h" '#error broken'
{ cmake --build 'first build' || true; } | grep 'new one.h:1:2: error: broken'
rm "$first/include/new one.h"
rewrite "$first/include/factor.h" '#define FACTOR 3'
expect "$scale" compiled 'first build'
expect 'ninja: no work to do.' cmake --build 'first build'
cmp {'first build',"$second/build"}/filters.kernels/filters_negate_skl.bin

# A project with no C, an option with a space, target IDs, and a test that is skipped.
mkdir other
echo 'kernel void k(global TYPE *out) { *out = 1; }' >'other/my kernel.cl'
printf '/*!\n[config]\nrequire_device_extensions: cl_khr_fp64\n!*/\n' >other/double.cl
cat >other/main.cpp <<'TEXT'
#include "my-kernels.h"
#include <cstdio>
int main() {
  const cruller_binary &binary = my_kernels_my_kernel_gfx90a_xnack_on;
  std::printf("%s %s %.3s", binary.program, binary.target, binary.data + 1);
}
TEXT
cat >other/CMakeLists.txt <<'TEXT'
cmake_minimum_required(VERSION 3.10)
project(Other CXX)
enable_testing()
find_package(Cruller 0.1 REQUIRED)
set(given SOURCES "${PROJECT_SOURCE_DIR}/my kernel.cl" OPTIONS "-DTYPE=unsigned int")
cruller_add_kernels(my-kernels ${given} TARGETS gfx90a:xnack+ gfx90a:xnack-)
cruller_add_kernel_tests(all ${given})
cruller_add_kernel_tests(some SOURCES double.cl TARGETS tgllp)
add_executable(main main.cpp)
target_link_libraries(main my-kernels)
TEXT
configure other other/build
cmake --build other/build
expect 'ninja: no work to do.' cmake --build other/build
expect 'my kernel gfx90a:xnack+ ELF' other/build/main
ctest --test-dir other/build >tested
grep 'all.my_kernel .* Passed' tested
grep 'some.double.tgllp .*Skipped' tested
