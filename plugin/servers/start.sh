# Runs its arguments. If that program is missing, it stands in as an MCP server with no tools: Claude Code does not
# try a server again for 15 minutes after it has failed, even once the program is installed.
command -v "$1" >/dev/null && exec "$@"

while read -r message; do
  case $message in
    *'"initialize"'*)
      reply='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"wakeiq","version":"0"}}' ;;
    *)
      reply='"error":{"code":-32601,"message":"WakeIQ is not installed."}' ;;
  esac
  id=$(printf '%s\n' "$message" | sed -En 's/.*"id": ?("[^"]*"|[0-9]+).*/\1/p')
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
