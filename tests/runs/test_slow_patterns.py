"""A pattern that takes too long is refused, and the user is told. Without the limit, these tests would never end."""

import hashlib
import re
import subprocess
import sys
import threading

import pytest

import tbdesk
from tbdesk import cli
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.features.runs.ui.group_menu import ask_for_pattern
from tbdesk.features.scalars.layout_patterns import LayoutPatterns
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.patterns import SafePattern, SlowPatternError
from tbdesk.model.run import LoggedChart
from tbdesk.ui.panels.refused_filter import REFUSED, RefusalSign
from tbdesk.ui.pattern_dialog import PatternDialog
from tbdesk.workspace.runs import Grouping, RunsView
from tbdesk.workspace.view import View, Workspace
from tests.support import wire
from tests.support.workspaces import write_workspace

SLOW = "(a|aa)+$"
NAME = "a" * 80 + "b"
LONG_TAG = "gradients/model.encoder.layers.11.self_attention.query_projection.weight"


@pytest.fixture
def folder(tmp_path):
    for number in range(2):
        points = (wire.scalar(step, step, tag) for step in range(3) for tag in (NAME, LONG_TAG, "a/a"))
        wire.write(tmp_path / "logs" / f"{NAME}{number}", b"".join(points))
    return tmp_path / "logs"


def test_a_refused_pattern_stays_refused():
    pattern = SafePattern(SLOW)
    assert pattern.search("baa")[0] == "aa"
    for name in [NAME] * 10_000 + ["baa"]:
        with pytest.raises(SlowPatternError, match="takes too long"):
            pattern.search(name)


def test_searches_that_are_each_a_little_slow_share_the_limit():
    pattern = SafePattern(SLOW)
    with pytest.raises(SlowPatternError):
        for _ in range(100_000):
            pattern.search("a" * 18 + "b")


def test_a_filter_is_refused_once_for_all_names():
    text = SLOW + "|once"
    names = [f"{NAME}{number}" for number in range(10_000)] + [f"x{text}"]
    for _ in range(3):
        assert list(filter(matcher(text), names)) == [f"x{text}"]
    assert "takes too long" in refusal(text)


def test_a_huge_repeat_is_refused_before_it_fills_the_memory():
    with pytest.raises(SlowPatternError):
        SafePattern("((a{1000}){1000}){1000}").search("a")


def test_good_patterns_are_not_refused_while_other_threads_are_busy():
    def work():
        data = bytes(1 << 22)
        while not done.is_set():
            hashlib.sha256(data)

    done = threading.Event()
    workers = [threading.Thread(target=work) for _ in range(3)]
    names = [f"{LONG_TAG}/{number}" for number in range(3000)]
    for worker in workers:
        worker.start()
    try:
        for text, count in (
            ("(.*)/(.*)/[0-9]+$", 3000),
            ("^(?!.*val).*(weight|bias)/1", 1111),
            ("|".join(names[:300]), 2990),
        ):
            assert (
                len(list(filter(SafePattern(text).search, names)))
                == sum(1 for n in names if re.search(text, n))
                >= count
            )
    finally:
        done.set()
        for worker in workers:
            worker.join()


def test_a_glob_with_many_stars_ends():
    assert not LoadRules(exclude=("*a" * 40 + "c",)).excludes(NAME)


@pytest.mark.parametrize("flag", ["--runs", "--tags", "--group-by"])
def test_export_says_that_a_pattern_was_refused(folder, capsys, flag):
    assert cli.run(["export", str(folder), "-o", "-", flag, SLOW]) == 1
    assert capsys.readouterr() == ("", f"tbdesk: {SlowPatternError(SLOW)}\n")


def test_a_refused_join_is_a_problem_and_the_other_patterns_still_join(folder):
    logs = tbdesk.load(folder, join=[SLOW, "b[01]"])
    assert logs.runs == ["."]
    assert [problem.message for problem in logs.reload().problems] == [f"{SlowPatternError(SLOW)}; it joins no runs"]


def test_the_api_keeps_the_flags_and_errors_of_re(folder):
    logs = tbdesk.load(folder)
    compiled = re.compile("(QUERY | KEY) _ .*  # attention", re.IGNORECASE | re.VERBOSE)
    assert set(logs.scalars(tags=compiled).tag) == {LONG_TAG}
    with pytest.raises(re.error, match="not a valid"):
        logs.scalars(tags="(")
    with pytest.raises(ValueError, match="takes too long"):
        logs.text(runs=re.compile(SLOW.upper(), re.IGNORECASE))


def test_the_patterns_of_a_layout_share_one_limit():
    slow = [f"{SLOW}|{number}" for number in range(1000)]
    patterns = LayoutPatterns((LoggedChart("", "x", ("(a/)+a", *slow, "gradients/.*"), ()),))
    found = patterns.tags_by_pattern([NAME, LONG_TAG, "a/a", slow[5]])
    assert (found["(a/)+a"], found["gradients/.*"], found[slow[5]]) == (["a/a"], [LONG_TAG], [slow[5]])
    assert patterns.refusal.endswith("too long to match, and so 999 others were.")


def test_commands_without_a_pattern_do_not_import_regex(folder, tmp_path):
    script = "import sys; from tbdesk import cli; cli.run(sys.argv[1:]); sys.exit('regex' in sys.modules)"
    arguments = ["export", folder, "--group-seeds", "-o", tmp_path / "out.csv"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)


@pytest.mark.parametrize(
    ("view", "status", "message"),
    [
        (View(tags=SLOW + "|plot"), 1, "tag filter cannot be applied"),
        (View(runs=RunsView(filter=SLOW + "|plot")), 1, "run filter cannot be applied"),
        (View(runs=RunsView(grouping=Grouping(SLOW))), 0, "grouping is not applied"),
    ],
)
def test_plot_says_that_a_stored_pattern_was_refused(application, folder, tmp_path, capsys, view, status, message):
    write_workspace(Workspace(sources=(str(folder),), view=view), tmp_path / "a.tbdesk")
    assert cli.run(["plot", str(tmp_path / "a.tbdesk"), "-o", str(tmp_path / "a.png")]) == status
    assert f"{message}: the regular expression" in capsys.readouterr().err


def test_the_tag_filter_shows_a_refusal(app, folder):
    app.drop(folder)
    app.until(lambda: app.panel("scalars"))
    box = app.panel("scalars").controls.filter
    sign = box.findChild(RefusalSign).sign
    box.setText(r"(\w+\.?)+bias")
    app.until(lambda: not app.grid.charts)
    box.setText(SLOW + "|typed")
    app.until(sign.isVisible)
    assert (box.toolTip(), list(app.grid.charts)) == (REFUSED, [])
    box.setText("(query|key)_")
    app.until(lambda: list(app.grid.charts) == [LONG_TAG])
    assert not sign.isVisible()


@pytest.mark.slow
def test_a_workspace_with_slow_patterns_opens(app, folder, tmp_path):
    text = SLOW + "|stored"
    view = View(tags=text, runs=RunsView(filter=text, grouping=Grouping(text)), scope=LoadRules(join=(text,)))
    write_workspace(Workspace(sources=(str(folder),), view=view), tmp_path / "a.tbdesk")
    app.drop(tmp_path / "a.tbdesk")
    app.until(lambda: app.panel("scalars") and app.panel("scalars").controls.filter.toolTip() == REFUSED)
    assert "takes too long" in app.panel("runs").remark_label.text()
    assert len(app.workbench.selection.shown_groups) == 2
    app.panel("runs").filter.clear()
    app.until(lambda: "grouping is not applied" in app.panel("runs").remark_label.text())
    ask_for_pattern(app.panel("runs").context, app.window)
    dialog = app.window.findChild(PatternDialog)
    assert "refused" in dialog.outcome.text() and not dialog.confirm.isEnabled()


def test_plot_says_that_a_filter_of_jobs_was_refused(application, tmp_path, capsys):
    (tmp_path / "jobs.csv").write_text(f"job_id,user,submit_time,start_time,end_time\n1,{NAME},0,1,2\n")
    assert cli.run(["plot", str(tmp_path), "--filter", SLOW + "|jobs", "-o", str(tmp_path / "a.png")]) == 1
    assert "takes too long" in capsys.readouterr().err
