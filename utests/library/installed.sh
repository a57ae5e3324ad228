#!/bin/sh
# Installs a build into a folder of its own, and uses it as another project would.
set -eux
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$build" --prefix "$work/prefix"
library=$(find "$work/prefix" -name libcruller.so)

test -z "$(find "$work/prefix" -name '*.icd')"
test -z "$(nm -D --defined-only "$library" | grep -v -e ' cru_' -e ' CRULLER_0$')"

cmake -S "$source/examples" -B "$work/examples" -G Ninja "-DCMAKE_PREFIX_PATH=$work/prefix"
cmake --build "$work/examples"
"$work/examples/kernel_test"

export PKG_CONFIG_PATH="${library%/*}/pkgconfig"
cc "$source/examples/build_step.c" $(pkg-config --cflags --libs cruller) -o "$work/build_step"
LD_LIBRARY_PATH=${library%/*} "$work/build_step" gfx900 | grep -x '  count: 4 bytes at 8'

"$work/prefix/bin/cruller" exec -t gfx900 -- clinfo --list | grep 'Device #0: gfx900'
