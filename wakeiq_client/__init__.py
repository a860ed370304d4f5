"""The client: hooks, the stdio bridge, set-up and the shell's commands.

It imports nothing of the server, and hooks import very little. The server uses only `shared`.
"""

__version__ = "0.1.0"
# What client and server expect of each other. Raise it with any change that one of them needs the other to have.
PROTOCOL = 1
