"""Turns arrays into the message fields of histograms and images. No other writing needs NumPy."""

import math
import struct
import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}


def _as_array(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):  # A PyTorch tensor may need gradients, be on a GPU, or be bfloat16.
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values)


@cache
def _tensorflow_edges() -> NDArray[np.float64]:
    """Returns the edges of buckets that grow by a tenth each, from 1e-12 to 1e20 on either side of zero."""
    positive = np.cumprod(np.r_[1e-12, np.full(773, 1.1)])
    return np.concatenate([-positive[::-1], [0.0], positive])


def histogram_fields(values: Any, bins: Any, max_bins: int | None) -> dict[str, Any]:
    """NaN and infinity are left out, so that logging does not fail when a run diverges."""
    numbers = _as_array(values).astype(np.float64).ravel()
    if not numbers.size:
        raise ValueError("a histogram needs at least one value")
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return {}
    if isinstance(bins, str) and bins == "tensorflow":
        edges = _tensorflow_edges()
        counts, edges = np.histogram(numbers.clip(edges[0], edges[-1]), edges)
    else:
        counts, edges = np.histogram(numbers, bins)
    filled = np.flatnonzero(counts)
    first, end = (filled[0], filled[-1] + 1) if filled.size else (0, len(counts))
    bins_per_bucket = math.ceil((end - first) / max_bins) if max_bins else 1
    bucket_starts = np.arange(first, end, bins_per_bucket)
    with np.errstate(over="ignore"):
        sums = {"sum": numbers.sum(), "sum_squares": np.square(numbers).sum()}
    return {
        "min": numbers.min(),
        "max": numbers.max(),
        "num": numbers.size,
        **sums,
        # Only right edges are stored, so an empty bucket in front carries the first left edge.
        "bucket_limit": edges[np.r_[bucket_starts, end]].tolist(),
        "bucket": [0, *np.add.reduceat(counts[:end], bucket_starts).tolist()],
    }


def image_fields(image: Any, layout: str) -> dict[str, Any]:
    """`layout` names the axes with N, C, H and W. Anything but uint8 is taken to run from 0 to 1."""
    pixels, layout = _as_array(image), layout.upper()
    if len(layout) != pixels.ndim or len(set(layout)) != len(layout) or not set("HW") <= set(layout) <= set("NCHW"):
        raise ValueError(f"dataformats {layout!r} does not describe an array of shape {pixels.shape}")
    missing = "".join(axis for axis in "NC" if axis not in layout)
    pixels = pixels.reshape(pixels.shape + (1,) * len(missing)).transpose([(layout + missing).index(a) for a in "NHWC"])
    count, height, width, channels = map(int, pixels.shape)
    if channels not in _PNG_COLOUR_TYPES or not pixels.size:
        raise ValueError(f"an image needs some pixels and 1 to 4 channels, not {height} × {width} × {channels}")
    if pixels.dtype != np.uint8:
        pixels = (np.nan_to_num(pixels.astype(np.float64)).clip(0, 1) * 255).astype(np.uint8)
    across = min(count, 8)
    padded = np.pad(pixels, [(0, -count % across), (0, 0), (0, 0), (0, 0)])
    grid = padded.reshape(-1, across, height, width, channels).swapaxes(1, 2).reshape(-1, across * width, channels)
    return {"height": grid.shape[0], "width": grid.shape[1], "colorspace": channels, "encoded_image_string": _png(grid)}


def _png(pixels: NDArray[np.uint8]) -> bytes:
    height, width, channels = pixels.shape
    unfiltered_rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, _PNG_COLOUR_TYPES[channels]),
        b"IDAT" + zlib.compress(unfiltered_rows.tobytes()),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
