"""Writes are held back to be joined, and none is lost or late for it."""

import asyncio
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request

from tuyere.api import bodies
from tuyere.api.router import Router
from tuyere.api.server import SERVER_OPTIONS


async def echo(scope, receive, send):
    """Sends each part of the body back as it comes."""
    part = await receive()
    await send({"type": "http.response.start", "status": 200})
    await send(part | {"type": "http.response.body"})
    while part["more_body"]:
        part = await receive()
        await send(part | {"type": "http.response.body"})


@asynccontextmanager
async def connections(count, app=echo):
    server = uvicorn.Server(uvicorn.Config(app, port=0, lifespan="off", **SERVER_OPTIONS))
    serving = asyncio.create_task(server.serve())
    async with asyncio.timeout(30):
        while not server.started:
            await asyncio.sleep(0.01)
        address = server.servers[0].sockets[0].getsockname()
        opened = [await asyncio.open_connection(*address) for _ in range(count)]
        yield opened
        for _, writer in opened:
            writer.close()
        server.should_exit = True
        await serving


def head(length, *lines):
    return "\r\n".join(["POST / HTTP/1.1", f"Content-Length: {length}", *lines, "\r\n"]).encode()


def test_what_is_written_before_a_reply_ends_is_sent_without_waiting_for_the_rest():
    async def scene():
        async with connections(1) as [(reader, writer)]:
            writer.write(head(6, "Expect: 100-continue"))
            said = [await reader.readuntil(b"\r\n\r\n")]
            for part in (b"<1>", b"<2>"):
                writer.write(part)
                said.append(await reader.readuntil(part))
            return said

    going_on, first, _ = asyncio.run(scene())
    assert going_on.startswith(b"HTTP/1.1 100") and first.startswith(b"HTTP/1.1 200")


def test_replies_that_leave_together_arrive_whole_and_in_order_before_the_close():
    async def scene():
        async with connections(5) as opened:
            for _, writer in opened:
                writer.write(head(3) + b"<1>" + head(3, "Connection: close") + b"<2>")
            return [await reader.read() for reader, _ in opened]

    for said in asyncio.run(scene()):
        _, first, second = said.split(b"HTTP/1.1 200")
        assert first.endswith(b"<1>\r\n0\r\n\r\n") and second.endswith(b"<2>\r\n0\r\n\r\n")


def test_a_body_that_stalls_is_given_up_even_after_one_that_came_whole(monkeypatch):
    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.05)
    app = FastAPI()

    @app.post("/")
    async def read(request: Request) -> int:
        return len(await bodies.read_body(request, 100))

    async def scene():
        async with connections(1, Router(app)) as [(reader, writer)]:
            writer.write(head(3) + b"<1>" + head(3) + b"<")
            return await reader.read()

    _, whole, stalled = asyncio.run(scene()).split(b"HTTP/1.1 ")
    assert whole.startswith(b"200") and stalled.startswith(b"408")
