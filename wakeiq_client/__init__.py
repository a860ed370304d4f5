"""The light client: hooks, the stdio bridge and set-up. Nothing here imports Django, and hooks import very little."""
