"""Clients that post thousands of different requests a second, and know which were acknowledged."""

import asyncio
import re

import uvloop

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def request(path, headers, body):
    """The bytes of a POST of the body, or of a GET if it is None."""
    headers = {"Host": "127.0.0.1"} | headers | ({"Content-Length": len(body)} if body else {})
    lines = [f"{'POST' if body else 'GET'} {path} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + (body or b"")


def run(port, count, client):
    """Runs `client(number, send)` on each connection. `send` gives the status and the body."""

    async def connected(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def send(content):
            writer.write(content)
            head = await reader.readuntil(b"\r\n\r\n")
            length = _LENGTH.search(head)
            return int(head[9:12]), await reader.readexactly(int(length[1])) if length else b""

        try:
            await client(number, send)
        finally:
            writer.close()

    async def together():
        await asyncio.gather(*map(connected, range(count)))

    uvloop.run(together())
