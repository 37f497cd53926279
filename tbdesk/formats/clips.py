"""Encoded images and sounds: what they are, and a WAV's samples."""

import re
import struct

import numpy as np

from tbdesk.model.media import MediaError, Sound

IMAGES = {"png": b"\x89PNG", "jpg": b"\xff\xd8\xff", "gif": b"GIF8", "bmp": b"BM"}
SOUNDS = {"wav": b"(?s)RIFF....WAVE", "flac": b"fLaC", "ogg": b"OggS", "mp3": b"ID3|\xff[\xf2-\xfb]"}
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE


def suffix_for(data: bytes, among: dict[str, bytes]) -> str:
    """By the content alone, so that nothing else is ever given a name that a viewer would open."""
    return next((suffix for suffix, start in among.items() if re.match(start, data[:16])), "bin")


def sound_in(data: bytes) -> Sound:
    """Python's `wave` reads neither floats nor the extensible header."""
    if (suffix := suffix_for(data, SOUNDS)) != "wav":
        raise MediaError(
            "it is no sound that tbdesk knows" if suffix == "bin" else f"{suffix.upper()} has no waveform here"
        )
    chunks, at = dict[bytes, memoryview](), 12
    while at + 8 <= len(data) and len(chunks) < 64 and b"data" not in chunks:
        name, size = struct.unpack_from("<4sI", data, at)
        chunks[name if name not in chunks else b"%d" % at] = memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    if len(header := chunks.get(b"fmt ", b"")) < 16 or b"data" not in chunks:
        raise MediaError("its WAV header is damaged")
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", header)
    coding = int.from_bytes(header[24:26], "little") if coding == _EXTENSIBLE else coding
    if not (0 < channels <= 64 and rate and bits in {_PCM: (8, 16, 24, 32), _FLOAT: (32, 64)}.get(coding, ())):
        raise MediaError(f"WAV of coding {coding}, {bits} bits, {channels} channels and {rate} Hz has no waveform here")
    body = chunks[b"data"]
    body = body[: len(body) - len(body) % (bits // 8 * channels)]
    if coding == _FLOAT:
        flat = np.frombuffer(body, f"<f{bits // 8}")
    elif bits == 24:
        flat = np.pad(np.frombuffer(body, np.uint8).reshape(-1, 3), [(0, 0), (1, 0)]).view("<i4") / 2**31
    else:
        flat = np.frombuffer(body, "u1" if bits == 8 else f"<i{bits // 8}") / np.float32(2 ** (bits - 1)) - (bits == 8)
    with np.errstate(all="ignore"):
        return Sound(rate, flat.astype(np.float32).reshape(-1, channels))
