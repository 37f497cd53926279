import codecs
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.features.jobs.reader import JobLogReader
from tbdesk.formats.text import as_text
from tbdesk.model.answers import Answers
from tbdesk.storage import local
from tests.support import wire
from tests.support.jobs import only, read, written

MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}
UNICODE_ENCODINGS = ["utf-8", "utf-8 BOM", "utf-16-le", "utf-16-le BOM", "utf-16-be BOM"]
ENCODINGS = [*UNICODE_ENCODINGS, "cp1252"]
MESSY_TEXTS = [
    "🚀 run ✅ 👩\u200d🔬\n",
    "ステップ,損失\n1,2\n",
    "步骤,损失\n1,2\n",
    "Шаг;Потеря\n1;2\n",
    "\x1b[32mINFO\x1b[0m step 1\n",
    "\x1b[1m✓\x1b[0m done\n",
    " 45%|████▌     | 45/100 [00:01<00:01]\n",
    "█▉▊▋▌▍▎▏\n",
    "+-+=|$^~\n",
    "# coding: latin-1\nSøren\n",
]


def encoded(text, encoding):
    codec, _, mark = encoding.partition(" ")
    return (MARKS[codec] if mark else b"") + text.encode(codec)


def table(*users):
    rows = [f"{number},5,6,7,{user}\n" for number, user in enumerate(users)]
    return "job_id,submit_time,start_time,end_time,user\n" + "".join(rows)


def users_in(log):
    return [log.user.at(row) for row in range(len(log))]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ["", "a\n", "a: é", "Søren", "Änn\n", "Größe;5 €\n", "ÄÄÄÄÄÄÄÄ “x”\xa0\xad\n"])
def test_short_files(text, encoding):
    assert as_text(encoded(text, encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8 BOM", "utf-16-le BOM", "utf-16-be BOM"])
@pytest.mark.parametrize("text", MESSY_TEXTS)
def test_emoji_cjk_escapes_and_progress_bars(text, encoding):
    for repeats in (1, 2, 500):
        assert as_text(encoded(text * repeats, encoding)) == text * repeats


@given(st.text(st.characters(exclude_categories=["C"])), st.sampled_from(UNICODE_ENCODINGS))
def test_any_printable_text_is_unchanged(text, encoding):
    assert as_text(encoded("id," + text, encoding)) == "id," + text


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_accent_comes_late(tmp_path, encoding, pack):
    users = ["ann"] * 20_000 + ["Søren", "René"]
    assert users_in(only(written(tmp_path, pack(encoded(table(*users).rstrip(), encoding))))) == users


@pytest.mark.parametrize("encoding", UNICODE_ENCODINGS)
@pytest.mark.parametrize("earlier_rows", [0, 6000])
def test_a_file_grows_by_single_bytes(tmp_path, encoding, earlier_rows):
    users = ["ann"] * earlier_rows + ["Søren", "日本", "🚀"]
    data, start = encoded(table(*users), encoding), len(encoded(table(*users[:-3]), encoding))
    path = written(tmp_path, data[:start])
    reader = JobLogReader().open_file(str(path), "", Answers)
    for end in range(start + 1, len(data) + 1):
        wire.append(path, data[end - 1 : end])
        reading = reader.read(local.status(path), bool)
        if len(reading.contents) == len(users):
            assert reading.contents.user.at(earlier_rows) == "Søren"
    assert (users_in(reading.contents), reading.problems) == (users, ())


@pytest.mark.parametrize("encoding", [name for name in UNICODE_ENCODINGS if "16" in name])
def test_a_cut_inside_a_character_loses_only_that_character(encoding):
    data = encoded("user\nSøren\n🚀", encoding)
    for lost in (1, 2, 3):
        assert as_text(data[:-lost]).rstrip("\ufffd") == "user\nSøren\n"


@pytest.mark.parametrize(("damage", "shown"), [(b"\x81", "\ufffd"), (b"\0", "\0"), (b"\0\0", "\0\0")])
def test_damage_in_utf8_stays_in_its_cell(tmp_path, damage, shown):
    users = ["a?n", "b?b", "Søren", "c?y"]
    log = only(written(tmp_path, table(*users).encode().replace(b"?", damage)))
    assert users_in(log) == [user.replace("?", shown) for user in users]


def test_damage_in_utf16_stays_in_its_cell(tmp_path):
    text, expected = table("Søren", "a?n"), ["Søren", "a\ufffdn"]
    assert users_in(only(written(tmp_path, text.replace("?", "\ud800").encode("utf-16", "surrogatepass")))) == expected


def test_a_damaged_number_is_reported(tmp_path):
    (log,), (problem,) = read(written(tmp_path, table("ann", "Søren").encode().replace(b"0,5", b"0,5\x81")))
    assert users_in(log) == ["Søren"] and problem.startswith("line 2 has “5\ufffd”")


def test_mixed_encodings_garble_only_the_accents_near_each_other(tmp_path):
    """docs/limits.md states this."""
    rows = table("René", "Zoë", *["ann"] * 20_000, "Søren").encode().replace("é".encode(), "é".encode("cp1252"))
    users = users_in(only(written(tmp_path, rows)))
    assert (users[0], users[1], users[-1], len(users)) == ("René", "ZoÃ«", "Søren", 20_003)
