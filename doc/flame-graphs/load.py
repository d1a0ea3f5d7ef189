#!/usr/bin/env python3
"""Starts the gateway, and plays its backends and its clients. Usage: load.py GATEWAY"""
import asyncio
import contextlib
import random
import subprocess
import sys
import time

LOOPBACK = "127.0.0.1"
SECONDS = 10
IDLE_CLIENTS = 500
BUSY_CLIENTS = 20
REQUESTS = b"bbbc"
DELAYS = {b"a": 0.010, b"s": 0.015, b"q": 0.400, b"c": 0.025}


async def backend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(asyncio.CancelledError):
        while service := await reader.read(1):
            await asyncio.sleep(DELAYS[service])
            writer.write(service)


async def client(port: int, end: float) -> None:
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    while time.monotonic() < end:
        writer.write(bytes([random.choice(REQUESTS)]))
        await reader.readexactly(1)


async def main() -> None:
    backends = await asyncio.start_server(backend, LOOPBACK, 0)
    command = [sys.argv[1], str(backends.sockets[0].getsockname()[1])]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as gateway:
        try:
            assert gateway.stdout
            port = int(gateway.stdout.readline())
            idle = [await asyncio.open_connection(LOOPBACK, port) for _ in range(IDLE_CLIENTS)]
            end = time.monotonic() + SECONDS
            await asyncio.gather(*(client(port, end) for _ in range(BUSY_CLIENTS)))
            for _, writer in idle:
                writer.close()
        finally:
            gateway.terminate()


asyncio.run(main())
