"""A member's commands go where their agents go. That may be a server with another database than this machine's."""

import os
import sys

from wakeiq_client import adapters, local, processes, transport
from wakeiq_client.connection import Connection, profiles


def server() -> Connection | None:
    """None if the data folder is what agents read, or if their server is on this machine and down."""
    folder = local.data_dir()
    agents = {name: profile for name, profile in profiles(folder).items() if name in adapters.BY_NAME}
    nearest = min(agents, key=lambda name: bool(agents[name].get("url")), default=None)
    connection = Connection(None if os.environ.get("WAKEIQ_URL") else nearest, folder)
    if connection.is_ours:
        return None
    if transport.is_loopback(connection.url):
        own_ports = {transport.host_and_port(own.url)[1] for own in processes.running(folder)}
        if transport.host_and_port(connection.url)[1] in own_ports:
            return None
        if not connection.is_up():
            print(f"{connection.url} is down, so this uses the data in {folder}.", file=sys.stderr)
            return None
    return connection
