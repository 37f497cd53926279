import pytest
from PySide6.QtWidgets import QTabBar

from tbdesk.app.topic_switch import TopicSwitch
from tests.support import wire
from tests.support.places import DATA

MANY_KINDS = DATA / "torch_all", DATA / "minddata/even", DATA / "tfdbg/full_tensor", DATA / "jobs/unfinished"


def switch_of(app):
    (switch,) = [switch for switch in app.window.findChildren(TopicSwitch) if switch.parent().isVisible()]
    return switch


def tabs(app):
    """Returns the titles of the visible tabs, after checking that none is cut off or covered."""
    switch = switch_of(app)
    bar = switch.parent()
    shown = [index for index in range(bar.count()) if bar.isTabVisible(index)]
    assert bar.currentIndex() in shown and bar.tabRect(shown[0]).left() == 0
    assert bar.tabRect(shown[-1]).right() < (switch.x() if switch.isVisible() else bar.width())
    return [bar.tabText(index) for index in shown if bar.tabText(index) not in ("Alerts", "Problems")]


def click_tab(app, bar: QTabBar, title):
    app.click(bar, bar.tabRect([bar.tabText(index) for index in range(bar.count())].index(title)).center())


def test_tabs_that_fit_are_all_shown(start):
    app = start((1280, 720))
    app.drop(DATA / "minddata/even", DATA / "jobs/unfinished")
    assert tabs(app) == ["Device queue", "Utilization", "Pipeline", "Jobs", "Throughput"]
    assert not switch_of(app).isVisible()


def test_many_tabs_are_shown_by_topic(start):
    app = start((1280, 720))
    app.drop(*MANY_KINDS)
    switch = switch_of(app)
    assert (app.window.width(), tabs(app)) == (1280, ["Jobs", "Throughput"])
    click_tab(app, switch.topics, "Model")
    assert (app.window.docks.front, tabs(app)) == ("histograms", ["Histograms", "Embeddings", "Graphs", "Debugger"])
    click_tab(app, switch.parent(), "Graphs")
    switch.topics.setFocus()
    app.keys("Right", "Right")
    assert tabs(app) == ["Device queue", "Utilization", "Pipeline"]
    app.keys("Left", "Left")
    assert app.window.docks.front == "graphs"
    app.keys("Ctrl+Tab", "Ctrl+Tab")
    assert (app.window.docks.front, switch.topics.tabText(switch.topics.currentIndex())) == ("images", "Media")
    for _ in app.window.docks.available:
        app.keys("Ctrl+Tab")
        assert tabs(app)

    app.window.resize(1000, 700)
    app.window.docks.bring_forward("pipeline")
    app.settle()
    assert (app.window.width(), switch.all_panels.isVisible(), tabs(app)[-1]) == (1000, True, "Pipeline")
    app.choose(switch.all_panels.menu(), "Throughput")
    assert (app.window.docks.front, tabs(app)[-1]) == ("throughput", "Throughput")

    app.window.workspaces.close([str(MANY_KINDS[0]), str(MANY_KINDS[2])])
    app.until(lambda: not app.panel("images") and not app.panel("debugger"))
    assert (len(tabs(app)), switch.isVisible()) == (5, False)


def test_a_bar_that_qt_has_scrolled_comes_back(start):
    """When many tabs arrive at once, Qt scrolls to the current one before any can be hidden."""
    app = start((1280, 720))
    app.drop(*MANY_KINDS)
    app.window.docks.bring_forward("scalars")
    app.settle()
    bar = switch_of(app).parent()
    for index in range(bar.count()):
        if not bar.isTabVisible(index):
            bar.setTabVisible(index, True)
    assert bar.tabRect(bar.count() - 1).right() > bar.width()
    app.window.docks.bring_forward("throughput")
    app.settle()
    assert tabs(app) == ["Jobs", "Throughput"]


@pytest.mark.parametrize(("chosen", "expected"), [(None, "scalars"), ("throughput", "throughput")])
def test_curves_that_load_late_come_to_the_front_unless_the_user_has_chosen(app, tmp_path, chosen, expected):
    app.drop(DATA / "jobs/unfinished")
    wire.write(tmp_path / "run", wire.scalar(0))
    app.drop(tmp_path)
    docks, workbench, (jobs, curves) = app.window.docks, app.workbench, app.workbench.snapshot.sources
    loaded = workbench.snapshot

    docks.expect_new_data()
    workbench.snapshot = loaded._replace(sources=(curves._replace(loading=True), jobs))
    docks.update()
    app.settle()
    assert docks.front == "jobs"
    if chosen:
        docks.bring_forward(chosen)
        app.settle()
    workbench.snapshot = loaded._replace(sources=(jobs, curves))
    docks.update()
    app.settle()
    assert docks.front == expected
