import json
import random
import tracemalloc

import numpy as np
import pytest

from tbdesk.features.profiles.formats.batches import parse_batches
from tbdesk.features.profiles.formats.pieces import PiecewiseReader
from tbdesk.formats import array_json
from tbdesk.model.pausing import finish
from tbdesk.storage import volumes


def in_pieces(text, size):
    return (text[start : start + size] for start in range(0, len(text), size))


def batch_lines(count):
    kinds = ("0 1", "0 2", "0 0", "1 16")
    return [
        f"{kind} {batch} {batch * 37 % 300} {2**31 - 500 + batch * 9}" for batch in range(1, count) for kind in kinds
    ]


@pytest.mark.parametrize("seed", range(8))
def test_batches_are_the_same_wherever_the_pieces_end(seed):
    rng = random.Random(seed)
    lines = batch_lines(200)
    for _ in range(seed):
        lines[rng.randrange(8, len(lines))] = rng.choice(["", "oops", "0 0 5", "7 7 7 7 7", "0 0 +5 -300 1.0"])
    text = "\n".join(lines).encode()[: -rng.randrange(1, 60)]
    results = []
    for size in (len(text), 100, 1001):
        problems = []
        results.append((finish(parse_batches("a", in_pieces(text, size), problems)), problems))
    for batches, problems in results[1:]:
        np.testing.assert_equal(batches, results[0][0])
        assert problems == results[0][1]
    if not seed:
        assert results[0][0].stamps[[0, 100]].tolist() == [2**31 - 491, 2**31 + 409]


@pytest.mark.parametrize("limit", [127, 128, -128, -129, 2**15, 2**31, -(2**31) - 1, 10**18 - 1])
def test_narrow_numbers_keep_their_values(limit):
    assert array_json.narrowed(np.array([0, limit])).tolist() == [0, limit]


def test_a_long_list_is_read_without_holding_its_text():
    piece = b"  1234," * 150_000
    tracemalloc.start()
    document = finish(array_json.load([b'{"a": "b", "sizes": [', *[piece] * 60, b'5], "c": 1}']))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    sizes = document.pop("sizes")
    assert (document, len(sizes), sizes[-2:].tolist()) == ({"a": "b", "c": 1}, 9_000_001, [1234, 5])
    assert peak < 45e6 < 60 * len(piece)


def test_a_long_list_that_is_not_numbers_is_refused():
    with pytest.raises(array_json.BadJson, match="16 MiB"):
        finish(array_json.load([b"[", *[b"  1234," * 150_000] * 20, b'"a"]']))


def test_a_paused_reader_goes_on_where_it_stopped_and_starts_again_after_a_change(tmp_path):
    path = tmp_path / "a.json"
    reader = PiecewiseReader(str(path), lambda path, pieces, problems: array_json.load(pieces), piece_size=100)

    def read():
        return reader.read(volumes.status(str(path)), lambda: True)

    path.write_text(json.dumps(list(range(500))), "utf-16")
    assert not read().caught_up
    path.write_text(json.dumps({"new": list(range(900))}), "utf-16")
    while not (reading := read()).caught_up:
        assert reading.contents is None
    assert reading.contents["new"].tolist() == list(range(900))
