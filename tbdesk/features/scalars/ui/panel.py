"""The Scalars panel."""

from dataclasses import replace
from functools import partial, reduce
from typing import Any

from PySide6.QtWidgets import QMenu

from tbdesk.charts.figure import Figure
from tbdesk.expressions.filtering import matcher
from tbdesk.features.scalars.arrangement import arrange, axis_name, charted_tags, layout_of, logged_x_tags
from tbdesk.features.scalars.figures import LayerCache, scalar_figure
from tbdesk.features.scalars.layout_patterns import patterns_of
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.scalars.point_counts import single_point_tags
from tbdesk.features.scalars.saved_data import ChartData
from tbdesk.features.scalars.ui.controls import ScalarControls
from tbdesk.features.scalars.ui.custom_charts import CustomCharts
from tbdesk.features.scalars.ui.faceted_charts import FacetedCharts
from tbdesk.features.scalars.ui.formulas import FormulaEditing
from tbdesk.features.scalars.ui.styling import FigureStyling
from tbdesk.model.charts import ChartSpec, Relation, XAxis
from tbdesk.model.pausing import Pausable, finish, on_worker
from tbdesk.model.run import LoggedChart
from tbdesk.model.text import printable
from tbdesk.runs.baseline import BaselineRuns, baseline_of
from tbdesk.runs.divergence import explodes
from tbdesk.runs.facets import NO_FACET
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.shown_facets import ShownFacet
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.chart_panel import ChartPanel
from tbdesk.ui.panels.panel import PaletteEntry, PanelAction, PanelActions
from tbdesk.ui.panels.refused_filter import no_match_message
from tbdesk.ui.runs_task import MAX_RUNS_ON_GUI_THREAD
from tbdesk.workspace.charts import SWITCHES, ChartView, ScalarOptions

_USUAL_CHARTS_IN_VIEW = 9


class ScalarsPanel(ChartPanel):
    follows_step = True

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "scalars", "Scalar charts")
        self._shown: list[ShownRun] = []
        self._groups: list[ShownGroup] = []
        self._baseline: BaselineRuns | None = None
        self._tags: frozenset[str] = frozenset()
        self._logged_charts: tuple[LoggedChart, ...] = ()
        self._x_tags: dict[str, str] = {}
        self._single_points: frozenset[str] = frozenset()
        self._layout_refusal = ""
        self._is_loading = context.snapshot.loading
        self._is_redraw_due = False
        """Many runs are not drawn while the panel is behind another."""
        self._wanted_tag: str | None = None
        """The chart to open as soon as its run is shown."""
        self._wanted_run = ""
        self._view = ScalarsView()
        self.specs: dict[str, ChartSpec] = {}
        self.custom_charts = CustomCharts(self)
        self.controls = ScalarControls(self.group, self.save_all, self.grid.collapse_all, self.custom_charts.edit)
        self.formulas = FormulaEditing(self)
        self.styling = FigureStyling(self)
        self.faceted = FacetedCharts(self)
        self.controls.add_to_menu = self._fill_more_menu
        self.setLayout(widgets.column(self.controls, self.faceted.bar, self.grid, margins=(0, 1, 0, 0)))
        self.controls.changed.connect(self._apply_options)
        context.linked.tags_changed.connect(self._apply_filter)
        self.controls.filter.returnPressed.connect(self.grid.setFocus)
        context.data_changed.connect(self._show_new_data)
        context.selection_changed.connect(self._show_runs)
        context.selection_changed.connect(self.formulas.reveal_new_chart)
        context.selection_changed.connect(self._open_wanted_chart)
        context.linked.place_requested.connect(self._show_place)
        context.gui_steps.enqueue(self._show_runs)
        context.gui_steps.enqueue(lambda: self.grid.make_spare_charts(min(len(self._tags), _USUAL_CHARTS_IN_VIEW)))

    def panel_actions(self) -> PanelActions:
        actions = {
            PanelAction.FIND: lambda: widgets.focus_text(self.controls.filter),
            PanelAction.NEW_CHART: self.custom_charts.edit,
            PanelAction.NEW_FORMULA: self.formulas.edit,
        }
        return {**super().panel_actions(), **actions}

    @property
    def view(self) -> ScalarsView:
        return replace(self._view, options=self.controls.options)

    def palette_entries(self) -> list[PaletteEntry]:
        sections, _ = arrange(self._view, self._tags, self._logged_charts, lambda _: True)
        charts = [PaletteEntry(key, "Chart", partial(self.reveal, key)) for _, keys in sections for key in keys]
        return [*charts, *self.faceted.palette_entries()]

    def _fill_more_menu(self, menu: QMenu) -> None:
        self.formulas.fill_panel_menu(menu)
        self.styling.fill_panel_menu(menu)
        self.faceted.fill_menu(menu.addMenu("Facets"))

    def keep_view(self, name: str) -> None:
        self.context.options.changed.connect(self._restore_options)
        self.change(self.context.options.get())
        super().keep_view(name)

    def change(self, view: ScalarsView) -> None:
        before = self.view
        self._view = view
        self.grid.sizes = view.sizes
        self.controls.restore(view.options)
        self._show_sections()
        self.faceted.show_legend()
        if (view.options, view.charts, view.facets_share_y) != (before.options, before.charts, before.facets_share_y):
            self.grid.redraw()
        self.context.options.set(self.view)

    def _restore_options(self) -> None:
        view = self.context.options.get()
        if view != self.view:
            self.change(view)

    def chart_name(self, key: str) -> str:
        """The facets of a chart have different keys and the same name."""
        return self.faceted.by_key[key][0] if key in self.faceted.by_key else key

    def spec(self, key: str) -> ChartSpec:
        name = self.chart_name(key)
        return self.specs.get(name) or ChartSpec.of(name)

    def reveal(self, name: str) -> None:
        if not self.grid.section_of(self.faceted.key_of(name)):
            self.controls.filter.clear()
        self.grid.reveal(self.faceted.key_of(name))

    def _show_place(self, run_key: str, tag: str, step: int) -> None:
        self.context.show_panel("scalars")
        self.context.linked.set_step(step)
        self.context.linked.highlight(self.context.selection.line_key(run_key))
        self._wanted_tag, self._wanted_run = tag, run_key
        self._open_wanted_chart()

    def _open_wanted_chart(self) -> None:
        if (tag := self._wanted_tag) in self._tags:
            self._wanted_tag = None
            self.reveal(tag)
            key = self.faceted.key_of(tag, self._wanted_run)
            if self.group.view(key).is_zoomed:
                self.group.fit(key)
            self._use_log_if_exploding(key, tag)
            self.grid.maximise(key)

    def _use_log_if_exploding(self, key: str, tag: str) -> None:
        """On a linear axis, the step at which such a curve begins to rise would look flat."""
        run, view = self.context.selection.catalog.by_key.get(self._wanted_run), self.group.view(key)
        is_plain = view.log_y is None and self.controls.options.vs_baseline is Relation.NONE
        if run and is_plain and explodes(run, tag):
            self.group.set_view(key, replace(view, log_y=True))

    def figure_maker(self, key: str) -> FigureMaker:
        if key in self.faceted.by_key:
            return self.faceted.figure_maker(key)
        cache: LayerCache = {}

        def make(view: ChartView) -> Pausable[Figure]:
            options = view.applied_to(self.controls.options)
            # Even a short line may have to be read from the cache or from its log.
            return on_worker(
                scalar_figure(self.spec(key), self._groups or self._shown, options, cache, self._baseline),
                takes_turns=True,
            )

        return make

    def contents(self, keys: list[str]) -> PictureContents:
        if self.faceted.facets:
            return self.faceted.contents(keys)
        shown, baseline = self._groups or self._shown, self._baseline
        options = self.controls.options

        def saved(chart: ChartSpec, view: ChartView) -> SavedChart:
            return SavedChart(
                lambda: finish(scalar_figure(chart, shown, view.applied_to(options), None, baseline)), view
            )

        return PictureContents([saved(self.spec(key), self.group.view(key)) for key in keys])

    def data_writer(self, keys: list[str]) -> DataWriter:
        unsplit = ShownFacet(NO_FACET, self._groups or self._shown, self._baseline, self._tags)
        facets = self.faceted.facets_of(keys) if self.faceted.facets else [unsplit]
        charts = list(dict.fromkeys(map(self.spec, keys)))
        return ChartData(charts, facets, self.controls.options, self.context.selection.grouping).write

    def _show_new_data(self) -> None:
        # Once a load has ended, a picture of its earlier state is not worth finishing.
        was_loading, self._is_loading = self._is_loading, self.context.snapshot.loading
        self._show_runs(new_data=self._is_loading or not was_loading)

    def _show_runs(self, new_data: bool = False) -> None:
        shown, groups = self.context.selection.drawn, self.context.selection.shown_groups
        baseline = baseline_of(self.context.selection)
        is_unchanged = (shown, groups, baseline) == (self._shown, self._groups, self._baseline)
        if is_unchanged and self._tags and self.faceted.is_up_to_date:
            return
        self._shown, self._groups, self._baseline = shown, groups, baseline
        self.controls.offer_relations(baseline is not None)
        specs = self.specs
        has_new_facets = self.faceted.update()
        known = self._tags, self._logged_charts, self._x_tags, self._single_points
        has_new_charts = self._find_tags_and_layout() != known
        if has_new_facets or has_new_charts or not self._tags:
            self._show_sections()
        self._is_redraw_due = not self.is_in_view and len(shown) > MAX_RUNS_ON_GUI_THREAD
        if not self._is_redraw_due:
            self.grid.redraw(new_data and specs == self.specs)

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        if in_view and self._is_redraw_due:
            self._is_redraw_due = False
            self.grid.redraw()

    def _find_tags_and_layout(self) -> tuple[frozenset[str], tuple[LoggedChart, ...], dict[str, str], frozenset[str]]:
        runs = [shown.run for shown in self._shown]
        x_tags = logged_x_tags(runs) if self.controls.options.x is XAxis.STEP else {}
        return charted_tags(runs, bool(self.context.linked.tags)), layout_of(runs), x_tags, single_point_tags(runs)

    def _apply_filter(self) -> None:
        self.grid.maximise(None)
        self._show_sections()
        self.grid.verticalScrollBar().setValue(0)

    def _show_sections(self) -> None:
        self._tags, self._logged_charts, self._x_tags, self._single_points = self._find_tags_and_layout()
        matches = matcher(self.context.linked.tags)
        sections, self.specs = arrange(
            self._view, self._tags, self._logged_charts, matches, self._x_tags, self._single_points
        )
        layout_refusal = patterns_of(self._logged_charts).refusal
        if layout_refusal and layout_refusal != self._layout_refusal:
            self.context.notify(printable(layout_refusal))
        self._layout_refusal = layout_refusal
        sections, section_layouts = self.faceted.split(sections)
        keys = self.faceted.by_key or self.specs
        self.group.assign_axes({key: axis for key in keys if (axis := axis_name(self.spec(key)))})
        if not self._shown:
            sections = []
            if self.context.selection.listed:
                empty_message = "No run is shown. Tick some in the Runs panel."
            else:
                empty_message = "No run matches the Runs panel's filter."
        elif self.faceted.error:
            empty_message = self.faceted.error
        elif self._tags:
            empty_message = no_match_message(self.context.linked.tags, "No tag matches the filter.")
        else:
            empty_message = "The runs that are shown have no scalars."
        self.grid.show_sections(sections, empty_message, section_layouts)
        self.controls.save.setEnabled(bool(sections))

    def _apply_options(self, before: ScalarOptions) -> None:
        options = self.controls.options
        # Changing a switch of the panel resets that switch in every chart.
        changes: dict[str, Any] = {name: None for name in SWITCHES if getattr(options, name) != getattr(before, name)}
        new_axes = ["y"] if options.vs_baseline is not before.vs_baseline else []
        if (options.x, options.x_tag) != (before.x, before.x_tag):
            new_axes.append("x")
            if self._find_tags_and_layout()[2] != self._x_tags:
                self._show_sections()
        self.context.options.set(self.view)
        self.faceted.show_legend()
        self.group.change_all(lambda view: reduce(ChartView.with_new_axis, new_axes, replace(view, **changes)))
