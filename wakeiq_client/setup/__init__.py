"""Setting an agent up: editing its settings, and a service for the server."""
