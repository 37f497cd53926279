"""What the three panels share: the device, the options and the time axis."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from tbdesk.features.profiles.analysis.bottleneck import diagnoses, peers
from tbdesk.features.profiles.figures.building import ShownDevice, op_key
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.context import PanelContext
from tbdesk.workspace.charts import Limits


class ProfileState(QObject):
    changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self.options: ProfileOptions = context.options.get()
        self.time_axis = SharedAxis(self)
        self.devices: list[tuple[Profile, Device]] = []
        self.current: tuple[Profile, Device] | None = None
        self.peers: list[tuple[Profile, Device]] = []
        self.shown_device: ShownDevice | None = None
        self._source_paths: set[str] = set()
        """The sources that were open, even if still loading, when `devices` last changed."""
        context.options.changed.connect(self._apply_options)
        context.data_changed.connect(self._update_devices)
        self._update_devices()

    def change(self, **changes: Any) -> None:
        self._context.options.change(**changes)

    def _apply_options(self) -> None:
        if (options := self._context.options.get()) != self.options:
            self.options = options
            self._update()

    def _update_devices(self) -> None:
        devices = [
            (profile, device)
            for profile in self._context.snapshot.fully_loaded().of(Profile)
            for device in profile.devices
        ]
        if devices == self.devices:
            return
        # The user wants to see the profile that was just opened.
        previous_keys = {profile.key for profile, _ in self.devices}
        sources = [
            source
            for source in self._context.snapshot.fully_loaded().sources
            if any(isinstance(dataset, Profile) for dataset in source.datasets)
        ]
        is_just_opened = bool(sources) and sources[-1].path not in self._source_paths
        self._source_paths = {source.path for source in self._context.snapshot.sources}
        if (
            previous_keys
            and is_just_opened
            and previous_keys.isdisjoint(dataset.key for dataset in sources[-1].datasets)
        ):
            self.options = replace(self.options, device=None)
        self.devices = devices
        self._update()

    def _choose_device(self) -> tuple[Profile, Device] | None:
        """Returns the profile and the device to show, and sets `peers`."""
        sources = [
            [dataset for dataset in source.datasets if isinstance(dataset, Profile) and dataset.devices]
            for source in self._context.snapshot.fully_loaded().sources
        ]
        sources = [profiles for profiles in sources if profiles]
        chosen = next((pair for pair in self.devices if (pair[0].key, pair[1].id) == self.options.device), None)
        if not sources:
            self.peers = []
            return None
        profile = chosen[0] if chosen else sources[-1][0]
        self.peers = peers(next(profiles for profiles in sources if profile in profiles), profile)
        return chosen or next((pair for pair in self.peers if pair[1].id == 1), self.peers[0])

    def _update(self) -> None:
        previous = self.current
        self.current = self._choose_device()
        self.shown_device = None
        if self.current:
            profile, device = self.current
            if previous and (previous[0].key, previous[1].id) != (profile.key, device.id):
                self.options = replace(self.options, selected_op=None)
            if previous and previous[0].key != profile.key:
                self.time_axis.set_limits(Limits())
            all_devices = [diagnoses(owner)[peer.id] for owner, peer in self.peers]
            self.shown_device = ShownDevice(diagnoses(profile)[device.id], all_devices, self.options)
        self._context.options.set(self.options)  # Choosing the device may have changed the options.
        ops = [activity.op for activity in self.shown_device.diagnosis.activities] if self.shown_device else []
        self._context.linked.pin(next((op_key(op) for op in ops if op.position == self.options.selected_op), None))
        self.changed.emit()
