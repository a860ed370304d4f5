"""WakeIQ's shared ground: settings, accounts, projects, the MCP and REST doors, jobs and text."""

__version__ = "0.1.0"
