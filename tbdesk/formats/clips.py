"""Recognises encoded images and sounds, and decodes the samples of a WAV."""

import re
import struct

import numpy as np

from tbdesk.model.media import MediaError, Sound

IMAGES = {"png": b"\x89PNG", "jpg": b"\xff\xd8\xff", "gif": b"GIF8", "bmp": b"BM"}
SOUNDS = {"wav": b"(?s)RIFF....WAVE", "flac": b"fLaC", "ogg": b"OggS", "mp3": b"ID3|\xff[\xf2-\xfb]"}
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_SUPPORTED_BITS = {_PCM: (8, 16, 24, 32), _FLOAT: (32, 64)}


def suffix_for(data: bytes, among: dict[str, bytes]) -> str:
    """Decides by the content alone, so that other data never gets a suffix that a viewer would open."""
    return next((suffix for suffix, start in among.items() if re.match(start, data[:16])), "bin")


def sound_in(data: bytes) -> Sound:
    """Parses the WAV by hand, because Python's `wave` reads neither floats nor the extensible header."""
    suffix = suffix_for(data, SOUNDS)
    if suffix == "bin":
        raise MediaError("it is not in an audio format that tbdesk knows")
    if suffix != "wav":
        raise MediaError(f"tbdesk cannot draw the waveform of {suffix.upper()}")
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= len(data) and len(chunks) < 64 and b"data" not in chunks:
        name, size = struct.unpack_from("<4sI", data, at)
        chunks[name if name not in chunks else b"%d" % at] = memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    header = chunks.get(b"fmt ", b"")
    if len(header) < 16 or b"data" not in chunks:
        raise MediaError("its WAV header is damaged")
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", header)
    if coding == _EXTENSIBLE:
        coding = int.from_bytes(header[24:26], "little")
    if not (0 < channels <= 64 and rate and bits in _SUPPORTED_BITS.get(coding, ())):
        details = f"coding {coding}, {bits} bits, {channels} channels and {rate} Hz"
        raise MediaError(f"tbdesk cannot draw the waveform of a WAV with {details}")
    body = chunks[b"data"]
    body = body[: len(body) - len(body) % (bits // 8 * channels)]
    if coding == _FLOAT:
        flat = np.frombuffer(body, f"<f{bits // 8}")
    elif bits == 24:
        flat = np.pad(np.frombuffer(body, np.uint8).reshape(-1, 3), [(0, 0), (1, 0)]).view("<i4") / 2**31
    elif bits == 8:  # Only these samples are unsigned.
        flat = np.frombuffer(body, "u1") / np.float32(128) - 1
    else:
        flat = np.frombuffer(body, f"<i{bits // 8}") / np.float32(2 ** (bits - 1))
    with np.errstate(all="ignore"):
        return Sound(rate, flat.astype(np.float32).reshape(-1, channels))
