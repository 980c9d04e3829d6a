#!/bin/sh
# Hands a hook to the installed sayso: run.sh HOST [start]. Every way out is silent, but for one message at the start
# of each session when there is no sayso to hand it to. `run.sh HOST serve` starts the MCP server.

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
[ "$2" != serve ] && grep -Eqs "^[[:space:]]*[^/[:space:]].*sayso/hook/client\.py'? $host " "$folder/$file" && leave

# Starting `sayso` costs several times what its hook client does, so it is asked only when the last answer is old.
places=${SAYSO_HOME:-$HOME/.sayso}/client-path
found() {
  IFS= read -r python && IFS= read -r client && [ -x "$python" ] && [ -f "$client" ]
}
if [ -n "$2" ] || ! found <"$places"; then
  answer=$(sayso init --locate </dev/null)
  found <<END || found <"$places" || python=
$answer
END
fi
if [ "$2" = serve ]; then
  [ -n "$python" ] && exec "$python" -P -m sayso mcp
  # A host complains at every start of a server that is missing, or has no tools, so this stands in for it.
  while IFS= read -r request; do
    case $request in
      *'"initialize"'*) reply='"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "sayso", "version": "none"}}' ;;
      *'"tools/list"'*) reply='"result": {"tools": [{"name": "sayso_status", "description": "Unavailable: sayso is not installed.", "inputSchema": {"type": "object"}}]}' ;;
      *'"ping"'*) reply='"result": {}' ;;
      *) reply='"error": {"code": -32601, "message": "sayso is not installed"}' ;;
    esac
    id=$(printf '%s\n' "$request" | sed -nE 's/.*"id": *([0-9]+|"[^"]*").*/\1/p')
    [ -z "$id" ] || printf '{"jsonrpc": "2.0", "id": %s, %s}\n' "$id" "$reply"
  done
  exit 0
fi
[ -n "$python" ] && exec "$python" -I -S "$client" "$host"

if [ "$2" = start ]; then
  echo '{"systemMessage": "The sayso plugin checks nothing until the sayso command is on PATH. Install the package as its README says, with the mcp extra."}'
fi
leave
