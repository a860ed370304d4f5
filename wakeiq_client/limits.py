"""The server's limits that the client keeps to before it sends anything."""

NAME_CHARS = 200
REPLY_CHARS = 8_000
