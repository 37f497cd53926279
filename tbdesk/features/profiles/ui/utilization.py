"""The Utilization panel: a profile's CPU use. Job logs and traces add their own charts to it."""

from PySide6.QtWidgets import QMenu

from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.tables import cpu_columns
from tbdesk.features.profiles.ui.base import ProfilePanel
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.smoothing_chooser import SmoothingChooser
from tbdesk.ui.value_chooser import add_choices


class UtilizationPanel(ProfilePanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "cpu", 2, cpu_columns)
        self.smoothing = SmoothingChooser("Smoothing", lambda smoothing: self.state.change(smoothing=smoothing))
        stacked = self.switch("stacked", "Stacked", "Stack the ops, so that the top edge shows their total")
        self.more = widgets.menu_button("More", self._fill_more_menu)
        self.arrange([stacked, self.smoothing, self.more])

    def show_device(self, shown: ShownDevice) -> None:
        self.smoothing.show_choice(shown.options.smoothing)

    def _fill_more_menu(self, menu: QMenu) -> None:
        if not (shown := self.state.shown_device):
            return
        options, change = shown.options, self.state.change
        widgets.add_switch(menu, "CPU Use per &Worker", options.per_worker, lambda on: change(per_worker=on))
        count = sum(activity.cpu is not None for activity in shown.diagnosis.activities)
        texts = {number: f"The Busiest {number}" if number else "All" for number in (None, *range(1, count))}
        current = options.top if options.top in texts else None
        add_choices(menu, "&Ops to Show", texts, current, lambda number: change(top=number))
