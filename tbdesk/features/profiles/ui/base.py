"""The base class of the three profile panels, with the verdict, the device chooser, and their grid of charts."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from tbdesk.charts.board import Board, Charts, Section
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS, empty_message
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.features.profiles.tables import Columns
from tbdesk.features.profiles.ui.sheet import profile_contents
from tbdesk.features.profiles.ui.state import ProfileState
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents, Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.ui.verdict import VerdictBox, naming_log

_MAX_LABEL_WIDTH = 240


class ProfilePanel(BoardPanel):
    def __init__(
        self, context: PanelContext, name: str, columns: int, table: Callable[[Device], Iterable[Columns]]
    ) -> None:
        super().__init__(context, name, columns)
        self.state = context.shared(ProfileState)
        self.group.join(self.state.time_axis)
        self._name, self._table = name, table
        self._profile_charts: Charts = {}
        self._shown: ShownDevice | None = None
        self._switches: dict[str, QPushButton] = {}
        self.chooser = ValueChooser[tuple[str, int]]("Device", lambda device: self.state.change(device=device))
        self.chooser.setMinimumWidth(self.fontMetrics().horizontalAdvance("Device 0") + 34)
        self.verdict = VerdictBox()
        self.state.changed.connect(self.refresh)
        context.data_changed.connect(self._show_verdict)
        self._section_sources = context.added_sections(name)
        """These provide the charts that other features add to this panel."""
        for source in self._section_sources:
            source.setParent(self)
            source.changed.connect(self.rebuild)

    def arrange(self, controls: list[QWidget], above_charts: QWidget | None = None) -> None:
        """Lays out the panel. A subclass calls this at the end of its constructor."""
        extra = [] if above_charts is None else [above_charts]
        self._profile_widgets = [self.verdict, *controls, *extra]
        added_controls = [control for source in self._section_sources for control in source.attach(self.group)]
        bar = widgets.row(self.chooser, *controls, *added_controls, None, self.save, spacing=6)
        self.lay_out(self.verdict, bar, *extra, body=self.grid)

    def switch(self, option: str, text: str, tip: str) -> QPushButton:
        """Returns a toggle button for the boolean option named `option`."""
        button = widgets.button(text, lambda: self.state.change(**{option: button.isChecked()}), tip=tip)
        button.setCheckable(True)
        self._switches[option] = button
        return button

    def show_device(self, shown: ShownDevice) -> None:
        """A subclass overrides this to update its widgets."""

    def contents(self, keys: list[str]) -> PictureContents:
        if not self._shown or not self._profile_charts.keys() >= set(keys):
            return super().contents(keys)
        charts = {key: self._profile_charts[key] for key in keys}
        is_whole = len(keys) == len(self._profile_charts)
        contents = profile_contents(
            self._shown, charts, self.group.view, with_tree=is_whole and self._name == "pipeline"
        )
        return contents if is_whole else contents._replace(headers=())

    def data_writer(self, keys: list[str]) -> DataWriter:
        for source in self._section_sources:
            if writer := source.data_writer(keys):
                return writer
        overlaid = self.state.options.overlaid and self._name == "device-queue"
        devices = [(pair[0].name, pair[1]) for pair in self.state.peers if overlaid or pair == self.state.current]

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.profiles.frames import device_frame
            from tbdesk.tables.frames import write_frame

            write_frame(device_frame(devices, self._table, ()), suffix, file)

        return write

    def show_source(self, source: Snapshot) -> None:
        profiles = [profile for profile in source.of(Profile) if profile.devices]
        if profiles and not (self.state.current and self.state.current[0] in profiles):
            self.state.change(device=(profiles[0].key, profiles[0].default_device().id))

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        for source in self._section_sources:
            source.set_in_view(in_view)

    def refresh(self) -> None:
        shown = self.state.shown_device if self.is_in_view else None
        if shown is not self._shown:
            self.rebuild()

    def rebuild(self, new_data: bool = False) -> None:
        shown = self._shown = self.state.shown_device if self.is_in_view else None
        self._profile_charts = PROFILE_PANELS[self._name].charts(shown) if shown else {}
        boards = [source.board() for source in self._section_sources]
        added = [section for board in boards for section in board.sections]
        if shown:
            message = empty_message(self._name, shown.diagnosis.device)
        else:
            messages = (board.empty_message for board in boards if board.empty_message)
            message = next(messages, "These logs have no readings yet.")
        heading = "CPU" if self._name == "cpu" else "Input pipeline"
        if self.state.current:
            heading += f" of {self.state.current[0].label}"
        profile_section = Section("", self._profile_charts)
        if any(section.charts for section in added):
            profile_section = profile_section._replace(
                name="CPU" if self._name == "cpu" else "Profile", heading=heading
            )
        self.show_board(Board([profile_section, *added], message), new_data)
        if self.is_in_view:
            for widget in self._profile_widgets:
                widget.setVisible(shown is not None)
            self.chooser.setVisible(shown is not None and len(self.state.devices) > 1)
        if shown:
            self._show_controls(shown)
            self.show_device(shown)

    def _show_verdict(self) -> None:
        if self._shown and self.state.current:
            headline, evidence, caveat = self._shown.verdict_texts(len(self.state.peers) > 1)
            self.verdict.say(naming_log(headline, self.state.current[0].label, self.context.snapshot), evidence, caveat)

    def _show_controls(self, shown: ShownDevice) -> None:
        devices = self.state.devices
        self._show_verdict()
        has_several_profiles = len({profile for profile, _ in devices}) > 1
        names = {}
        for profile, device in devices:
            name = f"Device {device.id}"
            if has_several_profiles:
                label = self.fontMetrics().elidedText(profile.label, Qt.TextElideMode.ElideLeft, _MAX_LABEL_WIDTH)
                name += f" of {label}"
            names[profile.key, device.id] = name
        current = self.state.current
        self.chooser.offer(names, current and (current[0].key, current[1].id))
        for option, button in self._switches.items():
            button.setChecked(getattr(shown.options, option))
