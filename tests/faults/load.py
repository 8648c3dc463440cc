"""Load on bare sockets, so that making it costs far less than answering it."""

import asyncio
import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field

CONNECTIONS = 3000  # more than the texts that may wait


def request(method, path, body=None):
    content = b"" if body is None else json.dumps(body).encode()
    return (
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n".encode()
        + content
    )


@dataclass
class Tally:
    statuses: Counter = field(default_factory=Counter)
    slowest: float = 0
    seconds: float = 0

    def rate(self, status=None):
        return (self.statuses[status] if status else self.statuses.total()) / self.seconds


class Load:
    """Connections to a server of the test's own, on loopback. Each is used again once it is answered."""

    def __init__(self, server):
        self._port = server.port
        self._idle = []

    async def send(self, message, tally):
        started = time.monotonic()
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        )
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        self._idle.append((reader, writer))
        status = int(head[9:12])
        assert status != 429 or b"retry-after" in head
        tally.statuses[status] += 1
        tally.slowest = max(tally.slowest, time.monotonic() - started)

    async def steady(self, message, seconds, callers=4, pause=0):
        """Each caller waits for its answer before it asks again."""
        tally, started = Tally(), time.monotonic()

        async def call():
            while time.monotonic() - started < seconds:
                await self.send(message, tally)
                await asyncio.sleep(pause)

        await asyncio.gather(*(call() for _ in range(callers)))
        tally.seconds = time.monotonic() - started
        return tally

    async def flood(self, message, seconds, rate):
        """At this rate, whatever the answers do, as far as the connections go."""
        tally, started, sent = Tally(seconds=seconds), time.monotonic(), 0
        async with asyncio.TaskGroup() as tasks:
            while (elapsed := time.monotonic() - started) < seconds:
                while sent < rate * elapsed and sent - tally.statuses.total() < CONNECTIONS:
                    tasks.create_task(self.send(message, tally))
                    sent += 1
                await asyncio.sleep(0.002)
        return tally

    def close(self):
        for _, writer in self._idle:
            writer.close()
