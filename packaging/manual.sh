#!/bin/sh
# manual.sh COMMAND DESCRIPTION: prints the man page, made from what the command's --help says.
set -eu
command=$1 description=$2
version=$("$command" --version)
overview=$("$command" --help)

escape() {
  sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/\^/\\(ha/g' \
    -e 's/`\([^`]*\)`/\\fB\1\\fR/g' -e 's/^\./\\\&./'
}

# Options become a list, other indented lines keep their columns, and the rest is filled.
format() {
  escape | awk '
    function end_table() { if (in_table) print ".fi"; in_table = 0 }
    sub(/^Usage: /, "") { print ".B " $0; next }
    /^$/ { end_table(); starts_paragraph = 1; next }
    match($0, /^ +(\\-., )?\\-\\-[^ ]+( [^ ]+)? +/) {
      name = substr($0, 1, RLENGTH)
      gsub(/^ +| +$/, "", name)
      print ".TP\n.B " name "\n" substr($0, RLENGTH + 1)
      starts_paragraph = 0
      next
    }
    starts_paragraph { print ".PP"; starts_paragraph = 0 }
    /^ / && !in_table { print ".nf"; in_table = 1 }
    { print }
    END { end_table() }'
}

cat <<TEXT
.TH CRULLER 1 "" "$version"
.nh
.ad l
.SH NAME
cruller \\- $description
.SH SYNOPSIS
TEXT
printf '%s\n' "$overview" | escape | sed -n 's/^  \(cruller .*\)/.B \1\n.br/p'
echo .SH DESCRIPTION
printf '%s\n' "$overview" | sed 1q | format
for subcommand in $(printf '%s\n' "$overview" | sed -n 's/^  cruller \([a-z]\+\).*/\1/p'); do
  echo ".SS $subcommand"
  "$command" "$subcommand" --help | format
done
echo .SH TARGETS
"$command" targets | escape | sed 's/^\([^ ]*\) */.TP 10\n.B \1\n/'
echo .SH EXIT STATUS
printf '%s\n' "$overview" | sed -n '/^Exit status: /,$ { s///; p }' | format
cat <<'TEXT'
.SH SEE ALSO
The manual, in
.I share/doc/cruller
under the prefix that Cruller is installed in.
TEXT
