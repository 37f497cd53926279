"""Formulas give what NumPy and pandas give, however a series is divided into chunks."""

import gc
import random
import re
import weakref

import numpy as np
import pandas as pd
import pytest

from tbdesk.expressions.formulas import formula_from, parse_formulas
from tbdesk.expressions.parsing import condition_from
from tbdesk.expressions.syntax import FUNCTIONS
from tbdesk.expressions.tokens import written
from tbdesk.model.chunks import points_of
from tbdesk.model.run import Run
from tbdesk.runs.curves import curves
from tbdesk.runs.derived.formulas import FormulaInputs, known_names, with_formulas
from tbdesk.runs.derived.series import DerivedSeries
from tbdesk.series.array_chunk import ArrayChunk
from tests.support.places import DATA
from tests.support.reading import snapshot_of
from tests.support.series import block_with, reads_of, run_with, segment_with
from tests.support.sweeps import selection_of

START = 1.7e9


def run_of(*segments):
    return Run("run", "run", "run", [segment_with(blocks, str(number)) for number, blocks in enumerate(segments)])


def extended(run, *texts, **hparams):
    parsed = parse_formulas(list(map(formula_from, texts)), known_names([run]))
    return with_formulas(run, parsed, FormulaInputs(hparams, False))[0]


def points(run, *texts, **hparams):
    """Returns the points of the last formula. Each chunk's summary must be that of its points."""
    (curve,) = curves(extended(run, *texts, **hparams), formula_from(texts[-1]).name)
    for chunk in curve.line:
        np.testing.assert_allclose(chunk.summary, ArrayChunk(*points_of([chunk])).summary, rtol=1e-12)
        assert chunk.even_steps is None or list(chunk.even_steps[:50]) == chunk.steps()[:50].tolist()
    return points_of(curve.line)


def expectations(a, b, times):
    """`a` and `b` are indexed by step."""
    inside = a[(a.index >= b.index[0]) & (a.index <= b.index[-1])]
    b_at_a = np.interp(inside.index, b.index, b)
    return {
        "exp(a) / batch - step": np.exp(a) / 32 - a.index,
        "clip(log(abs(a)) + log2(3) * log10(5), -1, sqrt(2)) ** 2": (
            (np.log(abs(a)) + np.log2(3) * np.log10(5)).clip(-1, 2**0.5) ** 2
        ),
        "a - b": inside - b_at_a,
        "cumsum(a - b)": (inside - b_at_a).cumsum(),
        "cumsum(a) - ema(b, 0.5)": a.cumsum()[inside.index] - np.interp(inside.index, b.index, b.ewm(alpha=0.5).mean()),
        "cummin(a) + cummax(a)": a.cummin() + a.cummax(),
        "diff(a) / diff(step)": (a.diff() / a.index.to_series().diff()).iloc[1:],
        "rate(a)": (a.diff() / np.diff(times, prepend=0)).iloc[1:],
        "ema(a, 0.9)": a.ewm(alpha=0.1, ignore_na=True).mean().where(a.notna()),
        "rolling_mean(a, 7)": a.rolling(7, min_periods=1).mean().where(a.isna().rolling(7, 1).sum() == 0),
        "rolling_std(a, 50)": a.rolling(50, min_periods=1).std().where(a.isna().rolling(50, 1).sum() == 0).iloc[1:],
        "a / max(a) + wall_time": a / a.max() + times,
    }


@pytest.mark.parametrize(("seed", "size"), [(0, 150_000), (1, 140_000), (2, 300), (3, 40), (4, 65_537)])
def test_every_function_agrees_with_pandas_and_gives_the_same_bits_for_any_chunks(seed, size):
    rng = np.random.default_rng(seed)
    steps = rng.integers(1, 4, size).cumsum() if seed % 2 else 3 * np.arange(size)
    other_steps = steps[5:-3] if seed in (0, 3) else np.unique(rng.integers(steps[3], steps[-2], size // 7))
    a, b = pd.Series(rng.normal(size=size), steps), pd.Series(rng.normal(size=len(other_steps)), other_steps)
    a.iloc[rng.integers(1, size, 2)] = np.nan
    times = START + rng.uniform(0.1, 2, size).cumsum()
    chunk_sizes = size, int(rng.integers(size // 40, size // 4))
    runs = [
        run_of({"a": block_with(a, steps, times, each), "b": block_with(b, other_steps, None, each // 2 + 1)})
        for each in chunk_sizes
    ]
    for expression, expected in expectations(a, b, times).items():
        whole, divided = (points(run, f"f = {expression}", batch="32") for run in runs)
        np.testing.assert_array_equal(whole.steps, expected.index, expression)
        np.testing.assert_allclose(whole.values, expected, 1e-9, 1e-9, err_msg=expression)
        np.testing.assert_array_equal(whole, divided, expression)


def test_a_window_may_be_longer_than_many_chunks():
    values = np.random.default_rng(0).normal(size=220_000)
    result = points(run_with(values, chunk_size=9000), "f = rolling_mean(loss, 100000)")
    np.testing.assert_allclose(result.values, pd.Series(values).rolling(100_000, 1).mean(), atol=1e-12)


def test_a_huge_value_spoils_only_its_own_windows():
    run = run_with([1e30, 1e9 + 1, 1e9 + 2, 1e9 + 3, 1e9 + 4])
    assert points(run, "f = rolling_mean(loss, 3)").values[-2:].tolist() == [1e9 + 2, 1e9 + 3]
    assert points(run, "f = rolling_std(loss, 3)").values[-2:].tolist() == [1, 1]


def test_a_rate_waits_for_a_coarse_clock():
    result = points(run_with(range(7), times=START + np.array([0, 0, 1, 1, 1, 3, 3])), "f = rate(loss)")
    assert (result.steps.tolist(), result.values.tolist()) == ([2, 5], [2, 1.5])


def test_steps_that_repeat_are_matched_by_time():
    steps, times = [0, 1, 0, 1], START + np.arange(4)
    run = run_of({"a": block_with([1, 2, 3, 4], steps, times), "b": block_with([10, 20, 30, 40], steps, times + 0.01)})
    assert points(run, "f = b - a").values.tolist() == [9, 18, 27, 36]


def test_a_sparse_tag_reads_only_the_chunks_that_it_needs():
    run = run_of({"loss": block_with(np.arange(1_500_000)), "val": block_with([0, 0], [7, 1_400_000])})
    assert points(run, "f = val + loss").values.tolist() == [7, 1_400_000]
    assert sum(reads_of(run)) == 2


def test_a_formula_without_a_tag_fits_the_steps_of_the_one_that_names_it():
    run = run_of({"loss": block_with(range(5)), "val": block_with([1, 1], [2, 9])})
    assert points(run, "seen = step * batch", batch=8).values.tolist() == [0, 8, 16, 24, 32]
    assert points(run, "seen = step * batch", "f = seen / val", batch=8).values.tolist() == [16, 72]


def test_functions_continue_from_the_points_that_survive_a_restart():
    before = {"a": block_with([1] * 6), "b": block_with([10] * 6)}
    later = START + 100 + np.arange(4)
    after = {"a": block_with([2] * 4, range(3, 7), later), "b": block_with([20] * 4, range(3, 7), later)}
    (curve,) = curves(extended(run_of(before, after), "f = cumsum(a) + b"), "f")
    assert points_of(curve.line).values.tolist() == [11, 12, 13, 25, 27, 29, 31]
    assert [points_of(branch).values.tolist() for _, branch in curve.abandoned] == [[14, 15, 16]]


@pytest.mark.parametrize(("delay", "names"), [(0.5, ["writer 1", "writer 2"]), (100, ["attempt 1"])])
def test_a_rank_may_take_a_tag_from_another_but_an_attempt_may_not(delay, names):
    first = {"a": block_with([1] * 5), "b": block_with([10, 10], [0, 4], [START, START + 4])}
    second = {"a": block_with([2] * 5, times=START + delay + np.arange(5))}
    lines = curves(extended(run_of(first, second), "f = a + b"), "f")
    assert [line.name for line in lines] == names
    assert [points_of(line.line).values.tolist() for line in lines] == [[11] * 5, [12] * 5][: len(names)]


def test_a_run_says_what_it_lacks():
    texts = "a = loss / val", "b = a + 1", "c = loss * net", "d = diff(loss)", "e = loss"
    run = extended(run_with([1]), *texts, net="mlp")
    assert run.scalar_tags == {"loss", "e"} and run.points == 1
    assert [cause[:14] for cause in run.formulas.values()] == [
        "no val",
        "no val",
        "no number for ",
        "too few points",
        "",
    ]


def test_a_grown_run_costs_only_its_new_points_and_the_old_run_is_freed():
    text = "f = ema(cumsum(loss), 0.9) - rolling_mean(loss, 5)"
    logged = run_with(np.arange(300_000))
    shorter, reference = extended(logged, text), weakref.ref(logged)
    longer = run_with(np.arange(301_000))
    assert "f" in extended(longer, text).scalar_tags & shorter.scalar_tags
    assert reads_of(longer)[:8] == [0] * 8 and reads_of(longer)[-1]
    del logged
    gc.collect()
    assert reference() is None


def test_cycles_and_deep_nesting_are_refused():
    def errors(*texts):
        return {name: str(error) for name, error in parse_formulas(list(map(formula_from, texts)), ()).errors.items()}

    found = errors("c = a", "a = b + 1", "b = 2 * a", "loss = loss / 2", "fine = x")
    assert "a → b → a" in found["a"] and "b → a → b" in found["b"] and "loss → loss" in found["loss"]
    assert "“a” has a mistake" in found["c"] and "fine" not in found
    chain = [f"f{number} = f{number + 1} + f{number + 1}" for number in range(200)]
    assert "nested too deeply" in errors(*chain)["f167"]
    assert "at most 200" in errors(*chain, "last = 1")["last"]
    assert points(run_with([1]), "f30 = loss", *reversed(chain[:30])).values.tolist() == [2**30]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("loss > 1 and net == mlp", [0, 1, 0]),
        ("loss == nan or diff(loss) > 5", [1, 1]),
        ("not loss - 1 >= lr", [1, 0, 1]),
    ],
)
def test_a_condition_is_a_series_of_ones_and_zeros(text, expected):
    series = DerivedSeries(run_with([1, 9, np.nan]), {"net": "mlp", "lr": 0.1})
    (chunks,) = series.chunks(condition_from(text, lambda word: False))
    assert points_of(chunks).values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gap > 0.95", ["base_seed0", "best_seed0", "fast_seed0"]),
        ("min(val/loss - train/loss) < 0.95 and lr * 10 > 0.5", ["base_seed1"]),
        ("cummin(train/loss) < seed + 1", ["best_seed1"]),
    ],
)
def test_the_run_filter_has_formulas_and_functions(sweep, text, names):
    selection = selection_of(sweep)
    selection.set_formulas((formula_from("gap = val/loss - train/loss"), formula_from("half = score / 2")))
    selection.set_filter(text)
    assert ([run.name for run in selection.listed], selection.listing.filter_error) == (names, "")
    assert len(selection.runs) == 6 and "half" in selection.catalog.tags
    selection.set_formulas(())
    assert "gap" not in selection.catalog.tags


def test_random_formulas_on_odd_logs_give_sound_chunks():
    rng = random.Random(0)
    runs = snapshot_of(DATA / "resume", DATA / "degenerate", DATA / "frameworks").runs
    extremes = [-(2**63), 0, 2**53 + 1, 2**63 - 1]
    odd = block_with([1e308, 1e308, -np.inf, np.nan], extremes, [np.nan, START, np.inf, 0], 2)
    runs.append(run_of({"a": odd, "b": block_with([1, 2, 3], [2**63 - 1, 5, 5])}))
    forms = [*(f"{{}} {symbol} {{}}" for symbol in ("+", "-", "*", "/", "**")), "max({})", "at({}, 3)", "mean({}, 2)"]
    forms += [
        re.sub(r"\b(x|y|low|high)\b", "{}", usage.replace(", …", "")).replace("w)", "0.5)").replace("n)", "3)")
        for usage in FUNCTIONS.values()
    ]

    def expression(names, depth):
        form = rng.choice(forms) if depth else rng.choice(names)
        return form.format(*(f"({expression(names, depth - 1)})" for _ in range(3))) if depth else form

    computed = 0
    for run in [*runs, *[runs[-1]] * 20]:
        names = [*map(written, sorted(run.scalar_tags)[:3]), "step", "wall_time", "2"]
        result = extended(run, *(f"f{number} = {expression(names, number % 4)}" for number in range(8)))
        for name in result.scalar_tags - run.scalar_tags:
            for chunk in (chunk for curve in curves(result, name) for chunk in curve.line):
                np.testing.assert_allclose(chunk.summary, ArrayChunk(*points_of([chunk])).summary, rtol=1e-12)
                computed += 1
    assert computed > 200
