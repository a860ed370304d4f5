"""A member's commands go where their agents go. That may be a server with another database than this machine's."""

import sys

from wakeiq_client import processes, transport
from wakeiq_client.connection import Connection, of_the_agents


def server() -> Connection | None:
    """None if the data folder is what agents read, or if their server is on this machine and down."""
    connection = of_the_agents()
    folder = connection.folder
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
