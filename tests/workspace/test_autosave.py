"""Several windows write the automatic workspaces, here without the windows."""

import json
import multiprocessing
import os
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from tbdesk.features.scalars.options import ScalarsView
from tbdesk.model.charts import ChartSpec
from tbdesk.storage import cache
from tbdesk.storage.places import config_file
from tbdesk.workspace.autosave import WorkspaceAutosave
from tbdesk.workspace.charts import ChartSize, ChartView, Limits, PanelView, ScalarOptions
from tbdesk.workspace.merging import merged_list, merged_view
from tbdesk.workspace.runs import Grouping, RunsView
from tbdesk.workspace.settings import Settings, change_settings
from tbdesk.workspace.view import View, Workspace
from tests.support.systems import IS_WINDOWS
from tests.support.workspaces import OPTION_TYPES, write_workspace

LOGS = os.path.abspath("/logs")


class Window:
    def __init__(self, *sources):
        self.told = []
        self.autosave = WorkspaceAutosave(OPTION_TYPES, self.told.append)
        remembered = [self.autosave.recall(source) for source in sources]
        self.workspace = replace(remembered[0] or Workspace(), sources=sources, is_own=True)
        self.autosave.begin(self.workspace, is_last=False)

    def show(self, view):
        self.workspace = replace(self.workspace, view=view)
        self.autosave.keep(self.workspace)
        self.told += self.autosave.write()


def recalled(source):
    return WorkspaceAutosave(OPTION_TYPES, pytest.fail).recall(source).view


def stored_files():
    """The last workspace comes last."""
    return sorted(Path(config_file("workspaces")).glob("*.tbdesk"))


def work_on(names, **options):
    """A view with something of every kind for each name."""
    keys = [os.path.join(LOGS, name) for name in names]
    scalars = ScalarsView(
        ScalarOptions(**options),
        charts=tuple(map(ChartSpec.of, names)),
        pinned=tuple(names),
        sizes=dict.fromkeys(names, ChartSize(2)),
    )
    panel = PanelView(dict.fromkeys(names, ChartView(Limits(1, 2))), collapsed=tuple(names))
    runs = RunsView(notes=dict.fromkeys(keys, "n"), aliases=dict.fromkeys(keys, "a"), hidden=dict.fromkeys(keys, True))
    return View(runs=runs, panels={"scalars": panel}, options={"scalars": scalars})


def test_additions_removals_and_resets_of_two_windows_all_hold():
    Window(LOGS).show(work_on("ab", log_x=True))
    first, second = Window(LOGS), Window(LOGS)
    first.show(work_on("bc", log_x=True, smoothing=0.1))
    second.show(work_on("abd", log_y=True))
    assert recalled(LOGS) == recalled(None) == work_on("bcd", smoothing=0.1, log_y=True)


def _work(name, barrier):
    window = Window(LOGS)
    barrier.wait(60)
    for count in range(1, 11):
        window.show(work_on([f"{name}{number}" for number in range(count)]))
    assert not window.told


@pytest.mark.integration
def test_processes_that_write_at_the_same_moment():
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(3)
    processes = [context.Process(target=_work, args=(name, barrier)) for name in "abc"]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    assert [process.exitcode for process in processes] == [0, 0, 0]
    for view in (recalled(LOGS), recalled(None)):
        pinned = view.options["scalars"].pinned
        assert len(pinned) == 30 and view.runs == work_on(pinned).runs
        assert {chart.name for chart in view.options["scalars"].charts} == view.panels["scalars"].charts.keys()
        assert view.panels["scalars"].charts.keys() == set(pinned)


def test_unknown_keys_survive_two_windows():
    Window(LOGS).show(work_on("a"))
    first = Window(LOGS)
    for path in stored_files():
        stored = json.loads(path.read_text())
        stored["later"] = stored["view"]["scalars"]["charts"][0]["later"] = 1
        path.write_text(json.dumps(stored))
    Window(LOGS).show(work_on("ab"))
    first.show(work_on("ac"))
    for path in stored_files():
        stored = json.loads(path.read_text())
        assert (stored["later"], [chart.get("later") for chart in stored["view"]["scalars"]["charts"]]) == (
            1,
            [1, None, None],
        )


def test_an_unusable_file_of_one_source_is_reported_once_and_costs_nothing_else():
    other = os.path.abspath("/other")
    Window(other).show(View(tags="x"))
    broken = stored_files()[0]
    broken.write_text('{"version": 2}')
    window = Window(other, LOGS)
    window.show(work_on("a"))
    window.show(work_on("ab"))
    assert recalled(None) == work_on("ab") and recalled(LOGS).runs == work_on("ab").runs
    assert len(window.told) == 1 and str(broken) in window.told[0] and broken.read_text() == '{"version": 2}'
    broken.unlink()
    window.show(work_on("ab"))
    assert recalled(other).options == work_on("ab").options


def test_a_change_that_could_not_be_written_is_written_with_the_next():
    blocker = Path(config_file("workspaces"))
    blocker.parent.mkdir(parents=True)
    blocker.touch()
    window = Window(LOGS)
    window.show(work_on("a"))
    assert "could not be saved" in window.told[0]
    blocker.unlink()
    window.show(work_on("ab"))
    assert recalled(LOGS) == recalled(None) == work_on("ab")


@pytest.mark.parametrize(
    ("before", "mine", "theirs", "expected"),
    [("abc", "cab", "abcd", "cabd"), ("abc", "abcd", "cba", "cbad"), ("ab", "b", "ac", "c"), ("", "ab", "bc", "bca")],
)
def test_lists_keep_both_windows_order_and_items(before, mine, theirs, expected):
    assert "".join(merged_list(before, mine, theirs)) == expected


def test_choices_that_conflict():
    def runs(**fields):
        return View(runs=RunsView(**fields))

    def charts(*tags):
        return View(options={"scalars": ScalarsView(charts=(ChartSpec("Loss", tags),))})

    by_pattern = runs(grouping=Grouping(pattern="a"))
    assert merged_view(View(), by_pattern, runs(grouping=Grouping(all_but_seed=True))) == by_pattern
    assert merged_view(runs(notes={"r": "old"}), View(), runs(notes={"r": "new"})) == runs(notes={"r": "new"})
    assert merged_view(charts("a"), View(), charts("a", "b")) == charts("a", "b")
    assert merged_view(View(), charts("a"), charts("b")) == charts("b", "a")
    reassigned = {"r": 1, "s": 0}
    assert merged_view(View(), runs(slots={"r": 0, "s": 1}), runs(slots=reassigned)).runs.slots == reassigned


@pytest.mark.parametrize(
    "save",
    [
        lambda: write_workspace(Workspace((LOGS,)), config_file("w.tbdesk")),
        lambda: change_settings(config_file("settings.json"), lambda _: Settings("dark")),
        lambda: cache.set_limit(1 << 40),
    ],
)
def test_stored_files_are_synced_before_they_replace_the_old_ones(monkeypatch, save):
    def sync(descriptor):
        status = os.fstat(descriptor)
        calls.append("folder" if stat.S_ISDIR(status.st_mode) else "contents" if status.st_size else "nothing")

    def rename(*paths, real=os.replace):
        calls.append("replace")
        real(*paths)

    calls = []
    os.makedirs(config_file(""))
    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(os, "replace", rename)
    save()
    assert calls == ["contents", "replace"] + ([] if IS_WINDOWS else ["folder"])  # Windows cannot sync a folder.
