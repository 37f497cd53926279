"""A TCP proxy on loopback that delays, counts, freezes and cuts what passes."""

import asyncio
import re
import socket
import threading
import time


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, process):
    for _ in range(1200):
        assert process.poll() is None, "the server has ended"
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.05)
    raise TimeoutError(port)


class Loop:
    """An event loop on a thread of its own."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def soon(self, call):
        self._loop.call_soon_threadsafe(call)

    def close(self):
        async def cancel():
            for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        self.run(cancel())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Proxy:
    def __init__(self, target):
        self.target, self.round_trip = target, 0.0
        self.received = self.sent = self.connections = 0
        self.requests = []
        """Of HTTP, the first lines."""
        self.is_frozen = self.is_down = False
        self.tripwire = None
        """A count of bytes received, and what to call when it is reached."""
        self._writers, self._loop = set(), Loop()
        self._server = self._loop.run(asyncio.start_server(self._serve, "127.0.0.1", 0, limit=1 << 20))
        self.port = self._server.sockets[0].getsockname()[1]

    def reset(self):
        self.received, self.sent, self.connections, self.requests = 0, 0, 0, []

    def cut(self):
        self._loop.soon(lambda: [writer.transport.abort() for writer in tuple(self._writers)])

    def close(self):
        async def stop():
            self._server.close()

        self.cut()
        self._loop.run(stop())
        self._loop.close()

    async def _serve(self, reader, writer):
        self.connections += 1
        writers = {writer}
        try:
            if not self.is_down:
                await asyncio.sleep(self.round_trip)  # TCP's handshake.
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target, limit=1 << 20)
                writers.add(far_writer)
                self._writers |= writers
                await asyncio.gather(self._pass(reader, far_writer, True), self._pass(far_reader, writer, False))
        except (OSError, asyncio.CancelledError):
            pass
        finally:
            self._writers -= writers
            for one in writers:
                one.close()

    async def _pass(self, reader, writer, is_outward):
        async def deliver():
            while item := await queue.get():
                await asyncio.sleep(item[0] - time.monotonic())
                while self.is_frozen:
                    await asyncio.sleep(0.02)
                writer.write(item[1])
                await writer.drain()
            writer.close()

        async def take():
            while data := await reader.read(1 << 18):
                if is_outward:
                    self.sent += len(data)
                    self.requests += [line.decode() for line in re.findall(rb"^[A-Z]+ \S+(?= HTTP/)", data)]
                else:
                    self.received += len(data)
                if self.tripwire and self.received >= self.tripwire[0]:
                    (_, act), self.tripwire = self.tripwire, None
                    act()
                    raise ConnectionResetError
                await queue.put((time.monotonic() + self.round_trip / 2, data))
            await queue.put(None)

        queue = asyncio.Queue(256)
        await asyncio.gather(take(), deliver())
