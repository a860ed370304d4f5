"""Operations, their arguments and replies, and the REST and MCP doors to them."""
