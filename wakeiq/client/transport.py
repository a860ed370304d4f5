"""One HTTP request and its reply."""

import socket

Reply = tuple[int, bytes]
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def host_and_port(url: str) -> tuple[str, int]:
    scheme, _, address = url.partition("://")
    host, _, port = address.rpartition(":")
    return (host, int(port)) if port.isdigit() else (address, 443 if scheme == "https" else 80)


def open_socket(url: str, timeout: float) -> socket.socket:
    host, port = host_and_port(url)
    return socket.create_connection((host.strip("[]"), port), timeout)


def request(url: str, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Reply:
    if url.startswith("http://") and host_and_port(url)[0] in LOOPBACK:
        return _to_this_machine(url, method, path, headers, body, timeout)
    return _to_any_machine(url, method, path, headers, body, timeout)


def _to_this_machine(url: str, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Reply:
    """By hand, since importing http.client takes longer than all else that a hook does."""
    headers = headers | {"Host": url.removeprefix("http://"), "Content-Length": str(len(body)), "Connection": "close"}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    with open_socket(url, timeout) as opened, opened.makefile("rb") as reply:
        opened.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        try:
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
            length = int(fields.get(b"content-length", -1))
        except (ValueError, IndexError):
            raise _broke_off(url) from None
        if len(content := reply.read(length)) < length:
            raise _broke_off(url)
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
