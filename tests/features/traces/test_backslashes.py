import json

import pytest

from tbdesk.features.traces.formats import chunks
from tests.support.traces import read, span, written

BY_CHANCE = r"torch\nn\functional.py(12): relu"
PATHS = [
    r"torch\nn",
    BY_CHANCE,
    r"C:\Users\bob\utils\data.py(3): f",
    r"\\nas\runs\train.py(1): <module>",
    "C:\\temp\\",
    r"D:\实验\model.py(7): forward",
]


def unescaped_text(names):
    text = json.dumps({"traceEvents": [span(f"@{n}", n, 1, args={"Call stack": f"@{n}"}) for n in range(len(names))]})
    for number, name in enumerate(names):
        text = text.replace(f'"@{number}"', f'"{name}"')
    return text


def read_text(folder, text, chunk_size=None):
    (folder / "t.json").write_bytes(text.encode())
    return read(folder / "t.json", chunk_size)


def names_of(trace):
    return [trace.names[code] for code in trace.name_codes]


@pytest.mark.parametrize("size", [37, 300, chunks.SIZE])
@pytest.mark.parametrize("names", [PATHS, *([PATHS[0], "a", "b", path] for path in PATHS[1:] if "nas" not in path)])
def test_every_backslash_is_kept_even_before_the_first_invalid_one(tmp_path, names, size):
    trace = read_text(tmp_path, unescaped_text(names), size)
    assert (names_of(trace), trace.raw.problems, len(trace.raw.notes)) == (names, [], 1)
    assert [trace.raw.arguments(event)["Call stack"] for event in trace.raw.spans.events.tolist()] == names


def test_a_backslash_in_an_argument_alone_is_found(tmp_path):
    text = json.dumps([span("a", n, 1, args={"Call stack": "@"}) for n in range(3)]).replace("@", PATHS[2])
    assert read_text(tmp_path, text).raw.arguments(0) == {"Call stack": PATHS[2]}


@pytest.mark.parametrize("size", [37, chunks.SIZE])
def test_valid_escapes_keep_their_meaning(tmp_path, size):
    names = ["a.py(1): f\ntrain.py(2): g", 'say "x", "y"', "é\t", *PATHS]
    text = written(tmp_path, [span(name, n, 1) for n, name in enumerate(names)]).read_text()
    trace = read_text(tmp_path, text[:-1] + r', "traceName": "C:\logs\t.json"}', size)
    assert (names_of(trace), trace.raw.problems, trace.raw.notes) == (names, [], [])


def test_strings_that_were_escaped_may_stand_beside_those_that_were_not(tmp_path):
    trace = read_text(tmp_path, unescaped_text([r"say \"x\", y", r"C:\\temp", PATHS[2]]))
    assert names_of(trace) == ['say "x", y', r"C:\temp", PATHS[2]]


def test_damage_is_reported_at_its_place_in_the_file(tmp_path):
    text = unescaped_text([PATHS[2]] * 3)
    at = text.rindex('{"ph"')
    trace = read_text(tmp_path, text[:at] + '{"ph": oops}, ' + text[at:])
    assert len(trace.starts) == 3 and f"from byte {at} " in trace.raw.problems[0]
