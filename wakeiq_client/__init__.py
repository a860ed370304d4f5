"""The client: hooks, the stdio bridge, set-up and the shell's commands.

It imports nothing of the server, and hooks import very little. The server uses only `shared`.
"""

__version__ = "0.1.0"
