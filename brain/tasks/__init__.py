"""Tasks: work that is handed from one agent to the next."""
