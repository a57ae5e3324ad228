#!/bin/bash
# Installs a build, moves it, and uses it.
. "$(dirname "$0")/common.sh"
install_and_move
check_prefix
PATH=$prefix/bin:$PATH

# complete_line WORD...: what bash offers for the last of them.
complete_line() {
  set +x
  COMP_WORDS=(cruller "$@")
  COMP_CWORD=$#
  _cruller cruller "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}
. "$prefix/share/bash-completion/completions/cruller"
expect 'compile' complete_line com
expect '--version' complete_line --v
expect '--wave --waves-per-simd' complete_line compile --wav
expect '' complete_line disasm --wav
expect 'gfx900 gfx90a' complete_line compile -t gfx90
expect 'skl,tgllp' complete_line test --target = skl,t
expect '8 16 32' complete_line run --simd ''
expect 'bin beignet' complete_line compile --emit b
expect 'bounds races uninit all' complete_line test --check ''
expect '' complete_line compile -o ''
expect '--verify' complete_line compile --force-spill --ver
expect '' complete_line exec -- clinfo --thr

groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/cruller.1" >manual 2>warnings
expect '' cat warnings
set +x
for subcommand in $(complete_line ''); do
  [[ $subcommand == -* ]] && continue
  sed -n "/^   $subcommand\$/,/^ \{0,3\}[a-zA-Z]/p" manual | tr -d ' \n' >section
  cruller "$subcommand" --help | sed -e 's/^Usage://' -e 's/[ `]//g' -e '/^$/d' | while read -r line; do
    grep -qF -e "$line" section || { echo "the man page lacks: $line" && exit 1; }
  done
done
grep -A 1 '^EXIT STATUS' manual | grep '0 success'
