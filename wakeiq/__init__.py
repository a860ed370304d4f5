"""WakeIQ's shared ground: settings, accounts, projects, the MCP and REST doors, jobs and text."""

from wakeiq_client import __version__ as __version__
