"""Which curves the lines of a printed log give."""

import json
import math
import random
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import tbdesk
from tbdesk import cli
from tbdesk.formats.printed.parsing import PrintedParser
from tbdesk.formats.printed.scanning import ScannedPiece
from tbdesk.formats.printed.shapes import number_from, shape_and_numbers
from tbdesk.model.pausing import finish
from tests.support.expected import check_case, check_series, output_of, table_of
from tests.support.places import DATA
from tests.support.printed import curves_in, read, steps_text, written
from tests.support.reading import snapshot_of

SAMPLES = sorted(path.parent for path in (DATA / "printed").glob("*/expected.json"))


@pytest.mark.parametrize("case", SAMPLES, ids=lambda path: path.name)
def test_samples_alone_and_in_a_folder(case):
    check_case(case)
    curves = dict(list(table_of(case / "input").groupby(["run", "tag"], sort=False)))
    for series in json.loads((case / "expected.json").read_text())["series"]:
        check_series(curves, series)


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("step=# loss=0.5, acc=-1e-3", {"loss": 0.5, "acc": -0.001}),
        ("Step#: loss .25 | top-1 acc 7.5% | Acc@5 9", {"loss": 0.25, "top-1 acc": 7.5, "Acc@5": 9}),
        ("iter #/90 loss: 1,5 tokens: 12,345 speed 1.5k", {"loss": 1.5, "tokens": 12345, "speed": 1500}),
        ("{'step': #, 'loss': tensor(0.5, device='cuda:0'), 'lr': '1e-05'}", {"loss": 0.5, "lr": 1e-5}),
        ("\x1b[1;32m[rank0]: INFO train.py:12 step\x1b[0m \x1b[1m#\x1b[0m loss: inf eta: 1:02:03", {"loss": math.inf}),
        ("[#]\ttrain-rmse:0.5\tvalid_1's auc:0.25", {"train-rmse": 0.5, "valid_1 auc": 0.25}),
        ("(trainer:732) INFO: step # loss=0.5 (lr:2)", {"loss": 0.5, "lr": 2}),
        ("step # samples: 101-200 loss=0.5", {"loss": 0.5}),
        ("global step #: loss = 0.5 (0.25 sec/step)", {"loss": 0.5, "sec/step": 0.25}),
        ("Epoch # train loss 1 acc 2 | val loss 3 acc 4", {"train loss": 1, "acc": 2, "val loss": 3, "val/acc": 4}),
        ("step # loss 0.5 AP .5: 0.75 saved to /runs/a/7.pt", {"loss": 0.5}),
    ],
)
def test_ways_to_write_a_line(tmp_path, line, values):
    run, _ = read(tmp_path, "".join(line.replace("#", str(step)) + "\n" for step in (1, 2, 3)))
    assert curves_in(run.segments) == {tag: [(1, value), (2, value), (3, value)] for tag, value in values.items()}


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("Epoch: [{epoch}][{at}/25] loss 0.5", [10, 20, 35, 45, 60, 70]),
        ("[{epoch}, {at}] loss: 0.5", [10, 20, 30, 40, 50, 60]),
        ("Epoch {epoch}, Step {at}, loss: 0.5", [10, 20, 30, 40, 50, 60]),
        ("\rEpoch {epoch}: 50%|# | {at}/20 [00:01<00:01, 9it/s, loss=0.5]", [10, 20, 30, 40, 50, 60]),
        ("loss: 0.{epoch}{at}1 [{at}/20]", [10, 20, 30, 40, 50, 60]),
    ],
)
def test_counters_that_start_again_rise_through_the_epochs(tmp_path, line, steps):
    text = "".join(line.format(epoch=epoch, at=at) + "\n" for epoch in (1, 2, 3) for at in (10, 20))
    run, notes = read(tmp_path, text)
    assert [step for step, _ in curves_in(run.segments)["loss"]] == steps
    assert len(run.segments) == 1 and "added up over the epochs" in notes


def test_a_validation_loop_gives_its_last_mean_at_the_training_step(tmp_path):
    text = "".join(
        steps_text([step - 1, step]) + f"Test: [0/2] loss 9.0 (9.0)\nTest: [1/2] loss 7.0 ({step}.25)\n"
        for step in (2, 4)
    )
    run, notes = read(tmp_path, text)
    assert curves_in(run.segments)["test/loss"] == [(2, 2.25), (4, 4.25)]
    assert "only the last line of each pass is used, with the mean in brackets" in notes


def test_an_evaluation_bar_does_not_replace_the_last_epoch(tmp_path):
    text = "".join(f"Epoch {epoch}/3\n9/9 [======] - 1s 2ms/step - loss: 0.{epoch}\n" for epoch in (1, 2, 3))
    run, _ = read(tmp_path, text + "4/4 [======] - 1s 2ms/step - loss: 9.0\n")
    assert curves_in(run.segments) == {"loss": [(1, 0.1), (2, 0.2), (3, 0.3)], "bar of 4/loss": [(3, 9.0)]}


@pytest.mark.parametrize("prefix", ["[rank{}]:", "[Rank {}] ", "{}: "])
def test_ranks_are_kept_apart(tmp_path, prefix):
    text = "".join(f"{prefix.format(rank)}step {step} loss {rank}.5\n" for step in (1, 2, 3) for rank in (1, 0))
    curves = curves_in(read(tmp_path, text)[0].segments)
    assert curves == {"loss": [(1, 0.5), (2, 0.5), (3, 0.5)], "rank 1/loss": [(1, 1.5), (2, 1.5), (3, 1.5)]}


def test_a_resumed_training_replaces_what_it_repeats(tmp_path):
    _, notes = read(tmp_path, steps_text([1, 2, 3, 4, 5]) + steps_text([4, 5, 6]).replace(".5", ".25"))
    assert tbdesk.load(tmp_path).scalars().value.tolist() == [1.5, 2.5, 3.5, 4.25, 5.25, 6.25]
    assert "the step goes back at line 6" in notes


def test_a_change_of_unit_is_not_drawn_as_one_curve(tmp_path):
    run, _ = read(tmp_path, "step 1 loss 1 time 950ms\nstep 2 loss 1 time 1.5s\nstep 3 loss 1 time 900ms\n")
    assert curves_in(run.segments)["time"] == [(1, 950), (3, 900)]
    assert curves_in(run.segments)["time (s)"] == [(2, 1.5)]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (steps_text([1, 2, 3]), ""),
        ("using 4 GPUs\n" + steps_text([1, 2, 3]) + "3 4 5\n", "the numbers in 2 lines (the first is line 1) were not"),
        (steps_text([1, 1, 2, 2, 3, 3]), "the step is the same as before at 3 lines"),
        (steps_text([1, 2, 3]).rstrip(), "its last number may be cut off"),
        ("".join(f"loss: 0.{digit}\n" for digit in range(9)), "the step is a count of the lines"),
        (steps_text([1, 2, 3]) + "x" * (2 << 20) + "\n" + steps_text([4]), "the numbers in line 4 were not"),
    ],
    ids=range(6),
)
def test_notes(tmp_path, text, note):
    _, notes = read(tmp_path, text)
    assert note in notes and bool(notes) == bool(note)


@pytest.mark.parametrize(
    "prefix",
    [
        "2025-03-04 16:47:04,500 - root - INFO - ",
        "[2025-03-04T18:47:04.5+02:00] ",
        "03/04/2025 04:47:04.5 PM ",
        "Tue Mar  4 16:47:04.5 2025 ",
    ],
)
def test_clock_times(tmp_path, prefix):
    run, _ = read(tmp_path, "".join(prefix + steps_text([step]) for step in (1, 2, 3)))
    assert list(run.segments[0].scalars) == ["loss"]
    assert run.first_time == datetime(2025, 3, 4, 16, 47, 4, 500_000, UTC).timestamp()


def test_times_without_a_date_go_on_past_midnight(tmp_path):
    clocks = ("23:59:58", "23:59:59", "00:00:01")
    run, notes = read(tmp_path, "".join(f"[{clock}] {steps_text([step])}" for step, clock in enumerate(clocks)))
    assert run.last_time - run.first_time == 3 and "no date" in notes


@pytest.mark.parametrize("case", SAMPLES, ids=lambda path: path.name)
def test_the_result_does_not_depend_on_how_the_text_arrives(case):
    data = next((case / "input").iterdir()).read_bytes()
    results = []
    for size in (len(data), 997):
        parser = PrintedParser("log", "", 0)
        for start in range(0, len(data), size):
            finish(parser.feed(data[start : start + size]))
            log = finish(parser.result())
        results.append((curves_in(log.segments), log.notes))
    assert results[0] == results[1]


def test_the_scanner_agrees_with_its_specification():
    rng = random.Random(0)
    parts = [*"0011234567..,,--+eE   :=(/%_@am[", "\x1b[", "step", "Epoch", "\x01", "\xff", "12345678901234567"]
    lines = ["".join(rng.choices(parts, k=12)).encode("latin-1") for _ in range(1500)]
    piece = ScannedPiece(b"\n".join(lines) + b"\n")
    for index, line in enumerate(lines):
        shape, numbers = shape_and_numbers(line)
        assert piece.shapes[index] == shape, line
        for place, number in enumerate(numbers):
            (value,), (is_present,) = piece.numbers(np.array([index]), np.array([place]))
            assert (value if is_present else None) == number_from(number), line


@pytest.mark.parametrize(
    "line",
    [
        "64 bytes from host: icmp_seq=# ttl=64 time=0.#1 ms",
        "Step #/20 : RUN pip install trainer==1.#",
        "Get:# http://host/debian main amd64 libaccess 1.#-1 [#.5 kB]",
        "[#/20] nvcc -O3 loss.cu\nloss.cc:#:5: warning: unused variable 'lr' = #",
        '10.0.0.1 - - [10/Oct/2020:13:55:# +0000] "GET /train?step=#&acc=0.# HTTP/1.1" 200 # rt=0.#1',
        "\rDownloading train: #%|# | #.0M/300M [00:01<00:02, 1.#MB/s]",
        "probe #: 5 packets transmitted, packet loss #.5%",
        "The company reported a net loss of #.5 million in 199#, and losses rose 0.# percent.",
        '{"text": "step #: loss 0.#"}',
        "1 qid:# 1:0.# 2:0.5 # train",
    ],
)
def test_other_text_gives_no_run(tmp_path, line):
    written(tmp_path, "".join(line.replace("#", str(number)) + "\n" for number in range(1, 10)), "output.log")
    assert not snapshot_of(tmp_path).runs


def test_a_readme_that_quotes_a_log_gives_no_run(tmp_path):
    path = written(tmp_path, "Run it, and you should see:\n\n" + steps_text(range(6)), "README")
    assert not snapshot_of(tmp_path).runs and not snapshot_of(path).runs


def test_a_log_is_found_after_a_long_preamble(tmp_path):
    text = "loading a module\n" * 30_000 + steps_text([1, 2, 3])
    for name in ("slurm-1.out", "slurm-2.out"):
        written(tmp_path, text, name)
    assert {run.name: run.points for run in snapshot_of(tmp_path).runs} == {"slurm-1": 3, "slurm-2": 3}


ODD = "".join(f"<{step}> {step}.5 ~ 2025-03-04 10:00:0{step}\n" for step in (1, 2, 3))


def test_a_pattern_reads_what_the_guess_does_not(tmp_path):
    written(tmp_path, ODD + "<4> many ~ 2025-03-04 10:00:04\n", "odd.dat")
    pattern = r"<(?P<step>\d+)> (?P<cost>\S+) ~ (?P<time>.*)"
    assert not snapshot_of(tmp_path).runs
    table = tbdesk.load(tmp_path, pattern=pattern).scalars()
    assert (table.tag.tolist(), table.step.tolist(), table.value.tolist()) == (["cost"] * 3, [1, 2, 3], [1.5, 2.5, 3.5])
    assert "2025-03-04 10:00:01" in str(pd.to_datetime(table.wall_time.iloc[0], unit="s"))
    assert "a group of the pattern has no number in line 4" in "".join(
        output_of("info", tmp_path, "--pattern", pattern)
    )


def test_a_pattern_that_takes_too_long_is_reported(tmp_path, capsys):
    path = written(tmp_path, "a" * 5000 + "!\n")
    cli.run(["info", str(path), "--pattern", r"(?P<x>(a|aa)+)+$"])
    assert "takes too long" in capsys.readouterr().err
