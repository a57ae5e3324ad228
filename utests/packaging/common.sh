# The start of each test here, whose arguments are the project's folder and its build.
set -euxo pipefail
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
prefix="$work/moved préfix"

install_and_move() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv "$work/first" "$prefix"
}

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  test "$output" = "$1"
}

# Uses what is in $prefix as another project would.
check_prefix() {
  local library documents=$prefix/share/doc/cruller cruller=$prefix/bin/cruller name
  library=$(find "$prefix" -name libcruller.so)

  test "$(du -sb "$prefix" | cut -f 1)" -lt 150000000
  expect '' find "$prefix" -name '*.icd' -o -lname '/*' -o -xtype l
  nm -D --defined-only "$library" >symbols
  expect '' sed -e '/ cru_/d' -e '/ CRULLER_0$/d' symbols
  readelf -d "$cruller" "${library%/*}"/*.so >links
  expect '' sed -nE '/(NEEDED|RUNPATH|RPATH).*\[(.*(LLVM|clang|stdc)|.*\/)/p' links
  expect '' find "${library%/*}"/{cmake,pkgconfig} "$prefix/share"/{man,bash-completion} -type f \
    -exec grep -lF -e "$source" -e "$build" -e "$work" {} \;
  for name in llvm-22-dev libclc-22; do
    cmp "$documents/notices/$name" "/usr/share/doc/$name/copyright"
  done

  "$cruller" test "$documents/examples/embedded/kernels/negate.cl" >verdicts
  expect "$("$cruller" targets | wc -l) passed, 0 failed, 0 skipped" tail -n 1 verdicts
  "$cruller" exec -t gfx900 -- clinfo --list | grep 'Device #0: gfx900'

  cmake -S "$documents/examples" -B examples -G Ninja "-DCMAKE_PREFIX_PATH=$prefix"
  cmake --build examples --target kernel_test
  examples/kernel_test

  PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs cruller >flags
  cc "$documents/examples/build_step.c" @flags -o build_step
  LD_LIBRARY_PATH=${library%/*} ./build_step gfx900 | grep -x '  count: 4 bytes at 8'
}
