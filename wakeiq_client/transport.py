"""One HTTP request and its reply."""

import _socket  # `socket` adds a third to the time that a hook spends on imports
import io
import re
from contextlib import closing

Reply = tuple[int, bytes]
_HOST = r"[\w-]{1,63}+(?:\.[\w-]{1,63}+)*+\.?|\[[\w:.%]++\]"


def server_of(url: str) -> str:
    """Without the path of the MCP route or the API, which people copy from an agent's settings."""
    return url.strip().partition("?")[0].rstrip("/").removesuffix("/mcp").removesuffix("/api/v1")


def require_an_address(url: str) -> None:
    host, port = host_and_port(url)
    if not url.startswith(("http://", "https://")) or port >= 2**16 or not re.fullmatch(_HOST, host):
        raise OSError(f"{url} is no server's address. Give one such as https://memory.example.com, with no path")


def host_and_port(url: str) -> tuple[str, int]:
    scheme, _, address = url.partition("://")
    host, _, port = address.rpartition(":")
    return (host, int(port)) if port.isdecimal() else (address, 443 if scheme == "https" else 80)


def is_loopback(url: str) -> bool:
    return host_and_port(url)[0] in ("127.0.0.1", "localhost", "[::1]")


def open_loopback(url: str, timeout: float) -> _socket.socket:
    host, port = host_and_port(url)
    addresses = {"127.0.0.1": ["127.0.0.1"], "[::1]": ["::1"], "localhost": ["127.0.0.1", "::1"]}[host]
    while True:
        address = addresses.pop(0)
        opened = _socket.socket(_socket.AF_INET6 if ":" in address else _socket.AF_INET)
        opened.settimeout(timeout)
        try:
            opened.connect((address, port))
        except OSError:
            opened.close()
            if not addresses:
                raise
        else:
            return opened


def request(url: str, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Reply:
    require_an_address(url)
    if url.startswith("http://") and is_loopback(url):
        return _to_this_machine(url, method, path, headers, body, timeout)
    return _to_any_machine(url, method, path, headers, body, timeout)


def _to_this_machine(url: str, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Reply:
    """By hand, since importing http.client takes longer than all else that a hook does."""
    headers = headers | {"Host": url.removeprefix("http://"), "Content-Length": str(len(body)), "Connection": "close"}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    with closing(open_loopback(url, timeout)) as opened:
        opened.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        received = b"".join(iter(lambda: opened.recv(2**20), b""))
    try:
        return _parsed(io.BytesIO(received))
    except (ValueError, IndexError):
        raise _broke_off(url) from None


def _parsed(reply: io.BytesIO) -> Reply:
    status = int(reply.readline().split()[1])
    fields = {}
    while line := reply.readline().strip().lower():
        name, _, value = line.partition(b":")
        fields[name] = value.strip()
    if fields.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(reply.readline(), 16):
            chunks.append(reply.read(size + 2)[:size])
        return status, b"".join(chunks)
    content = reply.read()
    if len(content) < int(fields.get(b"content-length", 0)):
        raise ValueError("it is shorter than it says")
    return status, content


def _to_any_machine(url: str, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Reply:
    import http.client

    scheme, _, address = url.partition("://")
    kind = http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection
    opened = kind(address, timeout=timeout)
    try:
        opened.request(method, path, body or None, headers)
        response = opened.getresponse()
        return response.status, response.read()
    except http.client.HTTPException as error:
        raise _broke_off(url) from error
    finally:
        opened.close()


def _broke_off(url: str) -> ConnectionError:
    return ConnectionError(f"the reply from {url} broke off")
