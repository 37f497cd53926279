import pytest

from tbdesk.model.chunks import steps_of, times_of
from tbdesk.runs.curves import curves
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import only_run
from tests.support.wire import scalar, scalars


@pytest.fixture
def run_of(tmp_path):
    def make(*files):
        # The names sort in reverse, to check that only the logged times decide the order.
        for index, data in enumerate(files):
            wire.write(tmp_path, data, f"{9999 - index}.tfevents")
        return only_run(tmp_path)

    return make


def lines(run, tag="loss"):
    return [steps_of(curve.line).tolist() for curve in curves(run, tag)]


def tens(first, last):
    return list(range(first, last + 1, 10))


def test_a_resumption_replaces_the_end_and_keeps_it_as_a_branch(run_of):
    (curve,) = curves(run_of(scalars(tens(0, 150), since=0), scalars(tens(100, 120), since=100)), "loss")
    assert steps_of(curve.line).tolist() == tens(0, 120)
    assert times_of(curve.line).tolist()[9:] == [9, 100, 101, 102]
    assert [(index, steps_of(branch).tolist()) for index, branch in curve.abandoned] == [(10, tens(100, 150))]
    assert [time for _, time in curve.restarts] == [100]


def test_other_tags_are_cut_by_time_not_by_step(run_of):
    first = b"".join(
        scalar(step, time=step)
        + (scalar(step // 50, tag="epoch", time=step) if step % 50 == 0 else b"")
        + (scalar(step * 64, tag="by_samples", time=step + 0.5) if step % 30 == 0 else b"")
        for step in tens(0, 150)
    )
    run = run_of(first, scalars(tens(100, 120), since=1000))
    assert lines(run, "epoch") == [[0, 1]]
    assert lines(run, "by_samples") == [[0, 1920, 3840, 5760]]


def test_a_coarse_clock_hides_nothing_before_the_step(run_of):
    first = b"".join(scalar(step, time=5) + scalar(step, tag="lr", time=5) for step in range(10))
    run = run_of(first, scalars([6, 7], since=9))
    assert (lines(run), lines(run, "lr")) == ([list(range(8))], [list(range(6))])


def test_a_clean_continuation_hides_nothing(run_of):
    assert lines(run_of(scalars(range(5), since=0), scalars(range(5, 9), since=50))) == [list(range(9))]


def test_resuming_from_before_an_earlier_resumption(run_of):
    run = run_of(scalars(tens(0, 150), since=0), scalars(tens(100, 120), since=100), scalars(tens(50, 70), since=200))
    assert lines(run) == [tens(0, 70)]


def test_a_short_relaunch_hides_nothing_and_is_not_the_one_resumed(run_of):
    long, short = scalars(range(500), since=0), scalars([0, 1], since=1000)
    assert lines(run_of(long, short)) == [list(range(500)), [0, 1]]
    assert lines(run_of(long, short, scalars(range(400, 410), since=2000))) == [list(range(410)), [0, 1]]


def test_a_resumption_continues_the_latest_attempt_that_got_that_far(run_of):
    run = run_of(scalars(range(500), since=0), scalars(range(20), since=1000), scalars(range(15, 30), since=2000))
    assert lines(run) == [list(range(500)), list(range(30))]
    assert [curve.name for curve in curves(run, "loss")] == ["attempt 1", "attempt 2"]


def test_ranks_are_separate_lines_and_resume_together(run_of):
    ranks = [scalars(range(20), since=0), scalars(range(2, 20), since=2.5)]
    assert lines(run_of(*ranks)) == [list(range(20)), list(range(2, 20))]
    run = run_of(*ranks, scalars(range(10, 13), since=100), scalars(range(10, 13), since=100.5))
    assert lines(run) == [list(range(13)), list(range(2, 13))]


def test_an_evaluation_supersedes_nothing_and_is_not_joined_backwards(run_of):
    training = scalars(range(100), since=0) + scalars([10, 90], tag="acc", since=50)
    run = run_of(training, scalar(40, time=200) + scalar(40, tag="acc", time=200), scalars([95], "acc", since=300))
    (loss,), (accuracy,) = curves(run, "loss"), curves(run, "acc")
    assert (steps_of(loss.line).tolist(), steps_of(loss.out_of_order).tolist()) == (list(range(100)), [40])
    assert (steps_of(accuracy.line).tolist(), steps_of(accuracy.out_of_order).tolist()) == ([10, 90, 95], [40])


def test_an_evaluator_that_runs_throughout_does_not_make_a_resumption_a_rank(run_of):
    evaluator = b"".join(scalar(step, tag="acc", time=time) for step, time in ((5, 6), (15, 16), (12, 103)))
    run = run_of(scalars(range(20), since=0), evaluator, scalars(range(10, 14), since=100))
    assert (lines(run), lines(run, "acc")) == ([list(range(14))], [[5, 12]])


def test_an_explicit_restart_cuts_every_tag_by_step_even_within_a_file(run_of):
    before = scalars(range(10), since=0) + scalars([2, 640], tag="other", since=1)
    run = run_of(before + wire.restart(5, time=0) + scalars([5], since=3))
    assert (lines(run), lines(run, "other")) == ([list(range(6))], [[2]])


def test_an_explicit_restart_with_nothing_after_it_yet(run_of):
    assert lines(run_of(scalars(range(10), since=0), wire.restart(4, time=50))) == [[0, 1, 2, 3]]


def test_ranks_that_each_announce_the_restart_do_not_purge_each_other(run_of):
    resumed = [wire.restart(5, time) + scalars(range(5, 9), since=time) for time in (100, 101.5)]
    assert lines(run_of(scalars(range(10), since=0), *resumed)) == [list(range(9)), [5, 6, 7, 8]]


@pytest.mark.parametrize(
    "steps",
    [[0] * 50, [step for step in range(25) for _ in range(4)], list(range(10)) * 5],
    ids=["one step", "four writers", "epochs"],
)
def test_repeated_steps_in_one_file_are_all_kept(run_of, steps):
    assert lines(run_of(scalars(steps))) == [steps]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clean_continue", [range(50)]),
        ("no_purge", [range(50)]),
        ("purge_step", [range(50)]),
        ("restart_from_zero", [range(30), range(10)]),
    ],
)
def test_restarts_written_by_pytorch(name, expected):
    assert lines(only_run(DATA / "resume" / name)) == [list(steps) for steps in expected]


def test_a_restart_is_dated_by_its_announcement_not_by_its_first_point(run_of):
    late_rank = wire.restart(100, time=1) + scalar(199, tag="test", time=500)
    assert lines(run_of(wire.restart(100, time=1) + scalars(range(100, 200), since=2), late_rank)) == [
        list(range(100, 200))
    ]


def test_resuming_a_run_whose_steps_reset_cuts_only_its_last_epoch(run_of):
    epochs = list(range(10)) * 3
    assert lines(run_of(scalars(epochs, since=0), scalars([5, 6], since=100))) == [[*epochs[:25], 5, 6]]


@pytest.mark.parametrize(
    "files",
    [[range(500), [1, 2]], [[0, 1], range(10, 5000, 10), [10, 20]]],
    ids=["one step in", "after another short launch"],
)
def test_a_short_relaunch_near_the_beginning_hides_nothing(run_of, files):
    run = run_of(*(scalars(steps, since=1000 * index) for index, steps in enumerate(files)))
    assert sorted(step for line in lines(run) for step in line) == sorted(step for steps in files for step in steps)


def test_an_explicit_restart_continues_the_long_attempt_not_a_short_relaunch(run_of):
    resumed = wire.restart(400, time=2000) + scalars(range(400, 410), since=2000)
    assert lines(run_of(scalars(range(500), since=0), scalars([0, 1], since=1000), resumed)) == [
        list(range(410)),
        [0, 1],
    ]


def test_an_evaluation_ahead_of_a_later_resumption_is_not_joined(run_of):
    run = run_of(scalars(tens(0, 150), since=0), scalar(150, time=50), scalars(tens(100, 120), since=100))
    (curve,) = curves(run, "loss")
    assert (steps_of(curve.line).tolist(), steps_of(curve.out_of_order).tolist()) == (tens(0, 120), [150])
