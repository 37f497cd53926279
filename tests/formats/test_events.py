"""What counts as a scalar, and how the rest is indexed."""

import struct

import pytest

from tests.support import wire
from tests.support.reading import Followed, only_run
from tests.support.wire import field, summary, tensor, value

ONE_AND_A_HALF = field(4, struct.pack("<f", 1.5))


def kinds(reader):
    return [(tag, kind) for segment in reader.segments for tag, kind in segment.series]


@pytest.mark.parametrize(
    ("content", "plugin", "expected"),
    [
        (tensor(1, ONE_AND_A_HALF), None, 1.5),
        (tensor(1, ONE_AND_A_HALF, shape=(1, 1, 1)), "someone_elses", 1.5),
        (tensor(1, b"\x2d" + struct.pack("<f", 1.5)), "scalars", 1.5),
        (tensor(2, field(6, struct.pack("<d", 0.1))), "scalars", 0.1),
        (tensor(11, field(4, b"\xfe")), "scalars", -2),
        (tensor(19, wire.integer(13, 1)), "scalars", 2**-24),
    ],
)
def test_any_single_number_is_a_scalar(tmp_path, engine, content, plugin, expected):
    path = wire.write(tmp_path, summary(0, value("loss", content, plugin)))
    assert Followed(path, engine).column("values") == [expected]


@pytest.mark.parametrize(
    "content",
    [
        tensor(2, ONE_AND_A_HALF),
        tensor(1, field(6, struct.pack("<d", 1.5))),
        tensor(1, field(5, struct.pack("<ff", 1, 2))),
        tensor(8, field(4, bytes(8))),
        tensor(1, b"", shape=(0,)),
    ],
    ids=["short content", "wrong list", "two values", "complex", "empty"],
)
def test_an_inconsistent_tensor_never_becomes_a_number(tmp_path, engine, content):
    path = wire.write(tmp_path, summary(0, value("t", content, "scalars")))
    assert kinds(Followed(path, engine)) == [("t", "tensor")]


def test_other_kinds_are_indexed_by_their_records_offset(tmp_path, engine):
    image = summary(3, value("picture", field(4, b"pixels")))
    reader = Followed(wire.write(tmp_path, wire.VERSION + image + wire.scalar(4) + image), engine)
    first = len(wire.VERSION)
    offsets = reader.segments[0].series["picture", "image"].offsets.tolist()
    assert offsets == [first, first + len(image + wire.scalar(4))]


def test_a_plugin_named_only_in_an_earlier_file_still_counts(tmp_path):
    text = tensor(7, field(8, b"hello"))
    wire.write(tmp_path, summary(0, value("note", text, "text")), "a.tfevents")
    wire.write(tmp_path, summary(1, value("note", text)), "b.tfevents")
    assert only_run(tmp_path).tags() == {"note": ("text", 2, 0)}


def test_both_encodings_of_one_tag_are_one_series(tmp_path, engine):
    legacy, modern = value("h", field(5, b"")), value("h", tensor(2, b"", (0, 3)), "histograms")
    reader = Followed(wire.write(tmp_path, summary(1, legacy) + summary(2, modern) + summary(3, legacy)), engine)
    assert reader.segments[0].series["h", "histogram"].steps.tolist() == [1, 2, 3]


def test_a_tag_that_is_not_utf8_is_kept(tmp_path, engine):
    assert Followed(wire.write(tmp_path, wire.scalar(1, tag=b"caf\xe9")), engine).column("values", r"caf\xe9") == [1]


def test_a_truncated_event_gives_none_of_its_values(tmp_path, engine):
    broken = summary(1, value("loss", wire.simple(99)), b"\x0a\x7f")
    reader = Followed(wire.write(tmp_path, wire.scalar(0) + broken + broken + wire.scalar(2)), engine)
    assert reader.steps == [0, 2]
    (problem,) = reader.problems
    assert problem.message == "the record at byte 40 is not a valid event and was skipped, and 1 more like it"


def test_deeply_nested_hyperparameters_are_a_problem_not_a_crash(tmp_path, engine):
    nested = b""
    for _ in range(2000):
        nested = field(6, field(1, nested))
    content = field(3, field(1, field(1, b"key") + field(2, nested)))
    metadata = field(9, field(1, field(1, b"hparams") + field(2, content)))
    reader = Followed(wire.write(tmp_path, summary(0, value("_hparams_/s", metadata)) + wire.scalar(1)), engine)
    assert (reader.steps, len(reader.problems)) == ([1], 1)
