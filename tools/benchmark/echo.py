"""The least that a service can do: `python -m tools.benchmark.echo URL` sends each message back."""

import asyncio
import socket
import sys
from urllib.parse import urlsplit

import aiomqtt


def client(url: str) -> aiomqtt.Client:
    """One that never waits for Nagle's algorithm."""
    address, options = urlsplit(url), [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    return aiomqtt.Client(address.hostname or "", address.port or 1883, socket_options=options)


async def _echo(url: str) -> None:
    async with client(url) as connection:
        await connection.subscribe("echo/in", 1)
        print("ready: echo", flush=True)
        async for message in connection.messages:
            await connection.publish("echo/out", message.payload, 1)


if __name__ == "__main__":
    asyncio.run(_echo(sys.argv[1]))
