"""Runs a command in this process's console, which gets a legacy code page, and saves what the console shows.

in_a_console.py RESULT TEXT COMMAND...

If TEXT is not empty, Ctrl+C is pressed once the console shows it.
"""

import ctypes
import json
import msvcrt
import signal
import subprocess
import sys
import time
from ctypes import wintypes
from pathlib import Path

CTRL_C_EVENT = 0
kernel32 = ctypes.windll.kernel32


def shown_on(console):
    text, count = ctypes.create_unicode_buffer(4000), wintypes.DWORD()
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(console.fileno()))
    kernel32.ReadConsoleOutputCharacterW(handle, text, len(text) - 1, 0, ctypes.byref(count))
    return text.value


def main(result, awaited, *command):
    kernel32.SetConsoleOutputCP(437)
    kernel32.SetConsoleCtrlHandler(None, False)  # Ignoring Ctrl+C is inherited.
    signal.signal(signal.SIGINT, lambda *_: None)
    with open("CONOUT$", "wb", buffering=0) as console:
        process = subprocess.Popen(command, stdout=console, stderr=console)
        try:
            deadline = time.monotonic() + 60
            while awaited not in shown_on(console) and time.monotonic() < deadline:
                time.sleep(0.1)
            if awaited:
                kernel32.GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0)
            Path(result).write_text(json.dumps([process.wait(30), shown_on(console)]))
        finally:
            process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
