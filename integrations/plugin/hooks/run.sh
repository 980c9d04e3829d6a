#!/bin/sh
# Hands a hook to the installed sayso: run.sh HOST [start]. Every way out is silent, but for one message at the start
# of a session when there is no sayso to hand it to.

host=$1
case $host in
  claude-code) folder=${CLAUDE_CONFIG_DIR:-$HOME/.claude} file=settings.json ;;
  codex) folder=${CODEX_HOME:-$HOME/.codex} file=hooks.json ;;
  gemini) folder=${GEMINI_CLI_HOME:-$HOME}/.gemini file=settings.json ;;
esac

# Hosts report a hook that leaves its input unread as broken.
leave() {
  cat >/dev/null
  exit 0
}

# `sayso init` wrote a line of its own, which gets the same event. A line that is commented out does not.
grep -Eqs "^[[:space:]]*[^/[:space:]].*sayso/hook/client\.py'? $host " "$folder/$file" && leave

# Starting `sayso` costs several times what its hook client does, so it is asked only when the last answer is old.
places=${SAYSO_HOME:-$HOME/.sayso}/client-path
told=${CLAUDE_PLUGIN_DATA:-$folder/tmp}/sayso-is-missing
found() {
  IFS= read -r python && IFS= read -r client && [ -x "$python" ] && [ -f "$client" ]
}
if [ "$2" = start ] || ! found <"$places"; then
  answer=$(sayso init --locate </dev/null) && rm -f "$told"
  found <<END || found <"$places" || python=
$answer
END
fi
[ -n "$python" ] && exec "$python" -I -S "$client" "$host"

if [ "$2" = start ] && [ ! -e "$told" ]; then
  mkdir -p "${told%/*}" && touch "$told"
  echo '{"systemMessage": "The sayso plugin checks nothing until the sayso command is on PATH. Install the package as its README says, with the mcp extra."}'
fi
leave
