"""Properties of the parsers. Each function makes one random input, and checks what is read from it.

A corpus shows that damage does no harm. A property shows that what is read is right.
"""

import csv
import io
import json
import pickle
import re
import string
import wave
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import yaml

import tbdesk
from tbdesk.expressions.parsing import condition_from, expression_from
from tbdesk.expressions.syntax import BadExpression
from tbdesk.formats import array_json
from tbdesk.formats.clips import sound_in
from tbdesk.formats.configs.inert_pickle import read_pickle
from tbdesk.formats.configs.inert_yaml import read_yaml
from tbdesk.formats.configs.markdown_table import read_markdown_table
from tbdesk.formats.lines import spelling
from tbdesk.model.math_text import MathText, as_latex, formatted
from tbdesk.model.pausing import finish
from tbdesk.storage import compression, locations
from tbdesk.workspace.runs import RunsView
from tbdesk.workspace.settings import THEMES, Settings, WindowLayout, change_settings, read_settings
from tbdesk.workspace.view import View, Workspace
from tests.fuzzing.corpus import EVENTS, PACKERS, tarred, write_files, zipped
from tests.support import wire
from tests.support.filters import NAMES, SYMBOLS, WORDS
from tests.support.patterns import check_random_pattern
from tests.support.printed import curves_in
from tests.support.reading import snapshot_of
from tests.support.workspaces import read_workspace, write_workspace

PROPERTIES = {}
"""Each name has its function, and the number of inputs in one case."""


def repeated(count):
    def register(check):
        PROPERTIES[check.__name__.replace("_", "-")] = check, count
        return check

    return register


def check_property(name, rng, home):
    check, count = PROPERTIES[name]
    home.mkdir(exist_ok=True)
    for number in range(count):
        check(rng, home / str(number))


def _joined(rng, pieces, longest=8):
    return "".join(rng.choices(pieces, k=rng.randint(0, longest)))


def _word(rng):
    return "w" + _joined(rng, string.ascii_lowercase + "é_")


def _text(rng):
    return _joined(rng, "ab1 :,-#&*'\"\\[]{}|\né€😀")


def _float(rng):
    return rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9)


def _data(rng, depth=3):
    if depth and rng.random() < 0.6:
        values = [_data(rng, depth - 1) for _ in range(rng.randint(0, 3))]
        return rng.choice([values, {_word(rng): value for value in values}])
    return rng.choice([None, True, False, rng.randint(-(2**70), 2**70) >> rng.randrange(70), _float(rng), _text(rng)])


def _pieces(rng, data):
    cuts = sorted(rng.choices(range(len(data) + 1), k=5))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True) if data[start:end]]


def _curve(rng):
    return [(step, _float(rng)) for step in sorted(rng.sample(range(10_000), rng.randint(9, 30)))]


def _only_curves(path):
    snapshot = snapshot_of(path)
    assert not snapshot.problems
    (run,) = snapshot.runs
    return curves_in(run.segments)


@repeated(4000)
def any_expression(rng, folder):
    """It is parsed, or refused with the place of the mistake."""
    text = _joined(rng, [*WORDS, *SYMBOLS, *"((())),,+-*/'\"!.   \n\0é", "**", "ema(", "min(", "at(", "exp("], 9)
    for parse in (condition_from, expression_from):
        try:
            parse(text, NAMES.__contains__)
        except BadExpression as error:
            assert 0 <= error.place[0] <= error.place[1] <= len(text), text


@repeated(3000)
def any_math(rng, folder):
    """It gives balanced LaTeX, or is shown as it was typed."""
    pieces = [*"$${}^_\\ x2<&%#~'\n\0é", r"\alpha", r"\text", r"\hat", r"\log", r"\{"]
    text = formatted(typed := f"${_joined(rng, pieces, 7)}$")
    if isinstance(text, MathText):
        latex = re.sub(r"\\.", "", as_latex(text, lambda _: ""))
        assert latex.count("{") == latex.count("}") and not set("%#&\n\0") & set(latex), typed
    else:
        assert text == typed


@repeated(1500)
def any_pattern(rng, folder):
    check_random_pattern(rng)


@repeated(500)
def any_url(rng, folder):
    """Its standard spelling is stable, and has no password. Nothing is opened."""
    start = rng.choice(["ssh://", "SFTP://", "s3://", "gcs://"]) + rng.choice(["", "me@", "me:hunter2@"])
    url = locations.absolute(typed := f"{start}host{_joined(rng, [*'//.a~ é', '..'])}")
    assert locations.absolute(url) == url and "hunter2" not in url, typed


@repeated(60)
def any_yaml(rng, folder):
    data, problems = {"all": _data(rng)}, []
    text = yaml.safe_dump(data, default_flow_style=rng.choice([True, False]), allow_unicode=rng.choice([True, False]))
    assert (read_yaml(text, problems), problems) == (data, []), text


@repeated(100)
def any_pickle(rng, folder):
    data = _data(rng)
    archive = zipped("", zipfile.ZIP_STORED)({"archive/data.pkl": pickle.dumps(data, protocol=2)})[""]
    assert read_pickle(archive) == data


@repeated(100)
def any_markdown_table(rng, folder):
    settings = {_word(rng): rng.choice([None, True, rng.randint(-99, 99), _float(rng), _word(rng)]) for _ in range(4)}
    row = rng.choice(["|{}|{}|", "| {} | {} |", "{} | {}", "| **{}** | `{}` |"])
    lines = [row.format("param", "value"), "|-|-|", *(row.format(*setting) for setting in settings.items())]
    assert read_markdown_table(rng.choice(["\n", "\r\n"]).join(lines)) == settings


@repeated(100)
def any_json_in_pieces(rng, folder):
    data = [_data(rng), [rng.randrange(10**9) for _ in range(60)], [_float(rng) for _ in range(rng.randrange(40))]]
    text = json.dumps(data, indent=rng.choice([None, 1]), ensure_ascii=rng.choice([True, False])).encode()
    read = finish(array_json.load(_pieces(rng, text)))
    assert json.loads(json.dumps(read, default=np.ndarray.tolist)) == data


@repeated(60)
def any_wav(rng, folder):
    width, channels, rate = rng.randint(2, 4), rng.randint(1, 8), rng.randint(1, 192_000)
    peak = 2 ** (8 * width - 1)
    samples = [rng.randrange(-peak, peak) for _ in range(channels * rng.randint(1, 20))]
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(b"".join(sample.to_bytes(width, "little", signed=True) for sample in samples))
    read_rate, read = sound_in(buffer.getvalue())
    assert read_rate == rate and np.allclose(read, np.reshape(samples, (-1, channels)) / peak, atol=1e-6)


@repeated(300)
def any_cell(rng, folder):
    """Numbers and dates, as different countries write them."""
    value, (mark, group) = round(_float(rng), 4), rng.choice([".,", ",.", ". ", ", ", ".'"])
    cell = f"{value:{rng.choice(',-')}.4f}" if rng.random() < 0.5 else repr(value)
    cell = cell.translate({ord("."): mark, ord(","): group})
    assert spelling.number(cell, mark) == value, cell
    zone = timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
    time = datetime.fromtimestamp(seconds := rng.randrange(2**31), UTC).astimezone(zone)
    cell = time.strftime(rng.choice(["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M:%S %z", "%d %b %Y, %I:%M:%S %p %z"]))
    assert spelling.moment(cell).day_first == seconds, cell


@repeated(20)
def any_compressed_streams(rng, folder):
    pack = rng.choice(list(PACKERS.values()))
    streams = [_text(rng).encode() * rng.randrange(300) for _ in range(rng.randint(1, 2))]
    packed = b"".join(map(pack, streams))
    unpacker, unpacked = compression.Unpacker(compression.method_of(packed)), b""
    for piece in _pieces(rng, packed):
        unpacked += unpacker.unpack(piece, rng.randint(1, 999))
        while not unpacker.needs_input:
            unpacked += unpacker.unpack(b"", rng.randint(1, 999))
    assert unpacked == b"".join(streams) and not unpacker.is_cut_off


@repeated(5)
def any_archive(rng, folder):
    """It has the runs of the folder that it was made from."""
    runs = {"/".join(_word(rng) for _ in range(rng.randint(1, 40))): range(rng.randint(1, 9)) for _ in range(3)}
    archive = rng.choice([zipped("logs.zip"), tarred])({f"{run}/{EVENTS}": wire.scalars(runs[run]) for run in runs})
    write_files(folder, archive)
    snapshot = snapshot_of(folder / next(iter(archive)))
    assert {run.name: run.points for run in snapshot.runs} == {run: len(steps) for run, steps in runs.items()}


@repeated(12)
def any_table_of_metrics(rng, folder):
    curve = _curve(rng)
    rows = [{"step": step, "loss": value} for step, value in curve]
    dialect = {"delimiter": rng.choice(",;\t"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    csv.writer(table := io.StringIO(), **dialect).writerows([("step", "loss"), *curve])
    forms = {"a.csv": table.getvalue(), "a.json": json.dumps(rows), "a.jsonl": "\n".join(map(json.dumps, rows))}
    name, text = rng.choice(list(forms.items()))
    write_files(folder, {name: text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))})
    assert _only_curves(folder) == {"loss": curve}


@repeated(8)
def any_printed_log(rng, folder):
    curve = _curve(rng)
    line = rng.choice(["step {} loss {}", "INFO step={}, loss={}", "Step {}/10000 | loss: {}", "iter {}: loss {}"])
    lines = [rng.choice(["", "", f"{_word(rng)}\n"]) + line.format(*point) for point in curve]
    write_files(folder, {"train.log": rng.choice(["\n", "\r\n"]).join(lines).encode()})
    assert _only_curves(folder) == {"loss": curve}


@repeated(6)
def any_table_of_jobs(rng, folder):
    jobs = [(f"{_word(rng)}{number}", *sorted(rng.sample(range(10**6), 3))) for number in range(rng.randint(2, 9))]
    columns = list(zip(("job_id", "submit", "start", "end"), *jobs, strict=True))
    rng.shuffle(columns)
    csv.writer(table := io.StringIO(), delimiter=rng.choice(",;\t|")).writerows(zip(*columns, strict=True))
    write_files(folder, {"jobs.csv": table.getvalue().encode()})
    read = tbdesk.load(folder).jobs()
    assert sorted(zip(read["name"], read["JCT"], strict=True)) == sorted((job[0], job[3] - job[1]) for job in jobs)


@repeated(6)
def any_projector_files(rng, folder):
    points, dimensions = rng.randint(2, 9), rng.randint(2, 5)
    vectors = np.array([[_float(rng) for _ in range(dimensions)] for _ in range(points)])
    labels = [_word(rng) + _joined(rng, "a ,;'") + "z" for _ in range(points)]
    files = {
        "projector_config.pbtxt": 'embeddings { tensor_name: "e:00001" tensor_path: "t.tsv" metadata_path: "m.tsv" }',
        "t.tsv": "".join("\t".join(map(str, vector)) + "\n" for vector in vectors),
        "m.tsv": "".join(f"{label}\n" for label in labels),
    }
    write_files(folder, {name: text.encode() for name, text in files.items()})
    read = tbdesk.load(folder).embeddings()
    assert np.array_equal(np.stack(read["vector"]), vectors) and list(read["label"]) == labels


@repeated(10)
def any_workspace_and_settings(rng, folder):
    folder.mkdir()
    sources = tuple(str(folder.resolve() / f"{_word(rng)}{number}") for number in range(rng.randint(1, 3)))
    notes = {locations.child(rng.choice(sources), _word(rng)): _text(rng) + "." for _ in range(3)}
    workspace = Workspace(sources, View(tags=_text(rng), runs=RunsView(filter=_text(rng), notes=notes)))
    write_workspace(workspace, folder / "a.tbdesk")
    assert read_workspace(folder / "a.tbdesk") == workspace
    settings = Settings(rng.choice(THEMES), sources, WindowLayout(_text(rng), _text(rng), rng.randint(1, 9999)))
    change_settings(str(folder / "settings.json"), lambda _: settings)
    assert read_settings(str(folder / "settings.json")) == settings
