"""Stands in for Windows' ssh.exe, which Wine does not have. It connects only to the test's server on this machine."""

import asyncio
import os
import subprocess
import sys
import threading

import asyncssh


async def relay(password):
    port = int(os.environ["STAND_IN_PORT"])
    options = {"known_hosts": None, "config": None, "client_keys": None, "agent_path": None}
    async with asyncssh.connect("127.0.0.1", port, username="tester", password=password, **options) as connection:
        writer, reader, _ = await connection.open_session(subsystem="sftp", encoding=None)
        loop = asyncio.get_running_loop()

        def send():
            while data := os.read(0, 1 << 16):
                loop.call_soon_threadsafe(writer.write, data)
            os._exit(0)

        threading.Thread(target=send, daemon=True).start()
        while data := await reader.read(1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def main():
    if "-oControlPath=none" not in sys.argv:  # As if the user's configuration had a ControlPath.
        sys.exit("getsockname failed: Not a socket")
    answer = subprocess.run([os.environ["SSH_ASKPASS"], "tester@cluster's password: "], stdout=subprocess.PIPE).stdout
    asyncio.run(relay(answer.decode().removesuffix("\n")))
