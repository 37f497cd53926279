import math
import time

import pytest

from tbdesk.features.alerts.monitor import Monitor
from tbdesk.features.alerts.scanning import MAX_EPISODES
from tbdesk.features.alerts.tag_roles import TagRole, role_of
from tbdesk.runs.catalog import RunCatalog
from tests.support import wire
from tests.support.alerts import losses, nan_from, write_troubled
from tests.support.places import SAMPLES, needs_samples
from tests.support.reading import new_session, snapshot_of

LATER = wire.START + 1e8


@pytest.fixture
def check(tmp_path):
    """Reads what is new below `tmp_path`, and returns the alerts that were added."""
    session, monitor = new_session(), Monitor()

    def added(*conditions, now=LATER):
        session.open([str(tmp_path)])
        snapshot = session.finish()
        added.report = monitor.check(snapshot, RunCatalog(snapshot), conditions, now)
        return [(alert.kind, alert.tag, alert.step, alert.is_new) for alert in added.report.added]

    yield added
    session.shut_down()


@pytest.mark.parametrize(
    ("role", "tags"),
    [
        (TagRole.LOSS, "loss train/loss Loss/train trainLoss cross_entropy_loss nll loss_bbox"),
        (TagRole.VALIDATION_LOSS, "val_loss eval/loss Loss/test"),
        (TagRole.UNSTEADY_LOSS, "losses/value_loss train/policy_gradient_loss qf1_loss loss_D entropy_loss"),
        (TagRole.GRADIENT_NORM, "grad_norm grad_norm/layer1.weight gnorm GradNorm grad_2.0_norm_total"),
        (TagRole.OTHER, "reward lr loss_scale best_val_loss loss_weight weight_norm"),
    ],
)
def test_what_a_tag_is(role, tags):
    assert [tag for tag in tags.split() if role_of(tag) is not role] == []


def test_what_is_there_at_first_is_not_new(tmp_path, check):
    write_troubled(tmp_path)
    assert check() == [("spike", "loss", 200, False), ("non_finite", "loss", 300, False)]
    assert [(alert.run, alert.other_tags) for alert in check.report.alerts] == [("spiked", 0), ("diverged", 1)]
    assert check.report.alerts[0].value == 9
    assert check() == []


def test_each_episode_fires_once_while_the_log_grows(tmp_path, check):
    changes = {200: 9, 201: 8, 205: 9, 300: 7, **nan_from(350)}
    path, found = wire.write(tmp_path, losses(steps=range(100))), []
    assert check("loss > 5") == []
    for start, end in ((100, 201), (201, 204), (204, 351), (351, 400)):
        wire.append(path, losses(changes, range(start, end), since=wire.START + start))
        found += check("loss > 5")
    expected = [(kind, "loss", step, True) for kind in ("condition", "spike") for step in (200, 300)]
    assert sorted(found) == sorted([*expected, ("non_finite", "loss", 350, True)])
    wire.append(path, wire.scalar(398, 1, "val/loss") + wire.scalar(500, math.nan, "val/loss"))
    assert check("loss > 5") == []


def test_a_restart_is_no_spike_and_may_fail_again(tmp_path, check):
    wire.write(tmp_path, losses(nan_from(390)))
    assert check() == [("non_finite", "loss", 390, False)]
    changes = dict.fromkeys(range(100, 110), 9) | nan_from(390)
    wire.write(tmp_path, losses(changes, range(100, 400), since=wire.START + 1000), "events.out.tfevents.2.host")
    assert check() == [("non_finite", "loss", 390, True)]


def test_ranks_and_layers_share_an_alert(tmp_path, check):
    data = b"".join(losses({200 + layer: 50}, tag=f"grad_norm/{layer}") for layer in range(3))
    for rank in range(2):
        wire.write(tmp_path, data, f"events.out.tfevents.1.host.{rank}")
    assert check() == [("spike", "grad_norm/0", 200, False)]
    assert check.report.alerts[0].other_tags == 2


def test_rewards_and_tags_that_start_as_nan_give_none(tmp_path, check):
    wire.write(tmp_path, losses({200: 500, **nan_from(0, 30)}, tag="reward") + losses({0: math.inf}, tag="grad_norm"))
    assert check() == []


def test_losses_that_jump_in_healthy_training_give_none(tmp_path, check):
    wire.write(tmp_path / "ppo", losses({200: 50}, tag="train/loss") + losses({200: 99}, tag="train/value_loss"))
    wire.write(tmp_path / "vision", losses({0: math.nan, 300: 4, 350: 9}, tag="val/loss"))
    assert check() == [("spike", "val/loss", 350, False)]


@needs_samples
def test_the_healthy_samples_give_no_alert():
    patterns = "everyday*/*/", "events-public/*/", "more/events-public/*/", "specs/*/", "faults/*/"
    folders = [folder for pattern in patterns for folder in SAMPLES.glob(pattern)]
    folders += [SAMPLES / "events" / name for name in ("training", "resume", "keras_fit", "tbx_multiprocess")]
    snapshot = snapshot_of(*folders)
    report = Monitor().check(snapshot, RunCatalog(snapshot), [], time.time())
    assert len(report.statuses) > 100 and report.alerts == []


def test_a_new_run_is_new_and_a_replaced_file_is_checked_again(tmp_path, check):
    assert check() == []
    wire.write(tmp_path / "run", losses({200: 9}))
    assert check() == [("spike", "loss", 200, True)]
    wire.write(tmp_path / "run", losses({100: 9}, range(500), since=wire.START + 5000))
    assert check() == [("spike", "loss", 100, True)]
    assert len(check.report.alerts) == 1


def test_a_stall_fires_once_and_again_after_the_run_has_continued(tmp_path, check):
    path, end = wire.write(tmp_path, losses()), wire.START + 400
    assert check(now=end) == check(now=end + 140) == []
    assert check(now=end + 160) == [("stalled", "loss", 399, True)]
    assert check(now=end + 170) == []
    wire.append(path, wire.scalar(400, 1, time=end + 180))
    assert check(now=end + 180) == check(now=end + 340) == []
    assert check(now=end + 560) == [("stalled", "loss", 400, True)]


def test_the_logs_get_time_to_catch_up_after_sleep(tmp_path, check):
    wire.write(tmp_path, losses())
    assert check(now=wire.START + 400) == check(now=wire.START + 9000) == []
    assert check(now=wire.START + 9050) == [("stalled", "loss", 399, True)]


def test_a_log_without_times_is_judged_by_its_growth(tmp_path, check):
    path = tmp_path / "metrics.csv"
    path.write_text("step,loss\n0,1.5\n1,1.5\n")
    for step in range(2, 7):
        assert check(now=LATER + 5 * step) == []
        wire.append(path, f"{step},1.5\n".encode())
    check(now=LATER + 35)
    assert list(check.report.statuses.values()) == ["running"]
    assert check(now=LATER + 100) == [("stalled", "loss", 6, True)]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("a > 50", ("a", 51, 51)),
        ("50 < a", ("a", 51, 51)),
        ("b - a >= 30", ("b", 30, 30)),
        ("a > 500 or b > 100", ("b", 51, 102)),
        ("step >= 7", ("a", 7, 7)),
        ("max(b) > 100", ("b", 99, 198)),
        ("status == idle", ("a", 99, 99)),
    ],
)
def test_a_condition_names_its_tag_step_and_value(tmp_path, check, condition, expected):
    wire.write(tmp_path, b"".join(wire.scalar(at, at, "a") + wire.scalar(at, 2 * at, "b") for at in range(100)))
    check()
    check(condition, "missing > 0", "a > 1000")
    assert [(alert.tag, alert.step, alert.value, alert.is_new) for alert in check.report.alerts] == [(*expected, False)]


def test_too_many_episodes_are_said(tmp_path, check):
    wire.write(tmp_path, b"".join(wire.scalar(step, step % 10, "x") for step in range(5000)))
    steps = [step for _, _, step, _ in check("x > 8")]
    assert (len(steps), steps[0], steps[-1]) == (MAX_EPISODES, 9, 4999)
    assert "more than 200 alerts" in check.report.warnings[0]
