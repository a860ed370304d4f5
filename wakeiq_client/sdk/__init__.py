"""WakeIQ from Python: a memory for an agent of your own. docs/python.md has examples."""

from wakeiq_client.connection import ServerError
from wakeiq_client.sdk.memory import AsyncMemory, Memory
from wakeiq_client.sdk.shapes import Card, Found, Saved

__all__ = ["AsyncMemory", "Card", "Found", "Memory", "Saved", "ServerError"]
