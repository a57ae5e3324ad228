# Completion for cruller. It asks the command itself for subcommands, options and targets.

# _cruller_values COMMAND SUBCOMMAND OPTION: fails unless the option takes a value.
_cruller_values() {
  local line
  local -r pattern="^ +($3, --[a-z-]+|(-., )?$3) ([^ ]+) +(.*)"
  while IFS= read -r line; do
    [[ $line =~ $pattern ]] || continue
    case ${BASH_REMATCH[3]} in
      TARGET*) "$1" targets | cut -d ' ' -f 1 ;;
      KIND*) sed -E 's/.*: |\(default\)|\<or\>|,//g' <<<"${BASH_REMATCH[4]}" ;;
      *\|*) echo "${BASH_REMATCH[3]//|/ }" ;;
    esac
    return 0
  done < <("$1" "$2" --help 2>/dev/null)
  return 1
}

_cruller() {
  local command=${1/#\~\//$HOME/} current=$2 option=$3 subcommand=${COMP_WORDS[1]} words head=
  COMPREPLY=()
  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
  if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    [[ $subcommand == exec && $option == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- "$current")
    return 0
  elif ((COMP_CWORD == 1)) || [[ $subcommand == help ]]; then
    words="--help $("$command" --help | sed -n 's/^  cruller \([a-z-]\+\).*/\1/p')"
  elif [[ $option =~ ^-[a-z-]+$ ]] && words=$(_cruller_values "$command" "$subcommand" "$option"); then
    [[ $current == *,* ]] && head=${current%,*},
  elif [[ $current == -* ]]; then
    words=$("$command" "$subcommand" --help 2>/dev/null |
      sed -n -E 's/^ +((-.), )?(--[a-z-]+) .*/\2 \3/p')
  fi
  mapfile -t COMPREPLY < <(compgen -P "$head" -W "${words-}" -- "${current#"$head"}")
}

# With no words to offer, file names are completed.
complete -o default -F _cruller cruller
