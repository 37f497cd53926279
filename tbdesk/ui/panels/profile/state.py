"""What the three panels share: the device, the options and the time axis."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from tbdesk.analysis.bottleneck import diagnoses
from tbdesk.figures.profile.building import Subject, op_key
from tbdesk.model.profile import Device, Profile
from tbdesk.ui.charts.group import SharedAxis
from tbdesk.ui.workbench import Workbench
from tbdesk.workspace.charts import Limits
from tbdesk.workspace.profiles import ProfileOptions


class ProfileState(QObject):
    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.options: ProfileOptions = bench.choices.get(ProfileOptions, ProfileOptions())
        self.time_axis = SharedAxis(self)
        self.devices: list[tuple[Profile, Device]] = []
        self.current: tuple[Profile, Device] | None = None
        self.subject: Subject | None = None
        bench.data_changed.connect(self._take_data)
        self._take_data()

    @classmethod
    def of(cls, bench: Workbench) -> "ProfileState":
        state: ProfileState = bench.choices.get(cls) or bench.choices.setdefault(cls, cls(bench))
        return state

    def change(self, **changes: Any) -> None:
        if (options := replace(self.options, **changes)) != self.options:
            self.options = options
            self._update()

    def _take_data(self) -> None:
        devices = [
            (profile, device) for profile in self._bench.snapshot.settled().of(Profile) for device in profile.devices
        ]
        if devices == self.devices:
            return
        # What was just dropped is what the user wants to see.
        known = {profile.key for profile, _ in self.devices}
        sources = [
            source
            for source in self._bench.snapshot.settled().sources
            if any(isinstance(one, Profile) for one in source.datasets)
        ]
        if known and sources and known.isdisjoint(one.key for one in sources[-1].datasets):
            self.options = replace(self.options, device=None)
        self.devices = devices
        self._update()

    def _chosen(self) -> tuple[Profile, Device] | None:
        asked = (pair for pair in self.devices if (pair[0].key, pair[1].id) == self.options.device)
        sources = reversed(self._bench.snapshot.settled().sources)
        latest = (one for source in sources for one in source.datasets if isinstance(one, Profile) and one.devices)
        return next(asked, None) or next(((profile, profile.usual_device()) for profile in latest), None)

    def _update(self) -> None:
        before, self.current, self.subject = self.current, self._chosen(), None
        if self.current:
            profile, device = self.current
            if before and (before[0].key, before[1].id) != (profile.key, device.id):
                self.options = replace(self.options, selected_op=None)
            if before and before[0].key != profile.key:
                self.time_axis.set_limits(Limits())
            known = diagnoses(profile)
            self.subject = Subject(known[device.id], list(known.values()), self.options)
        ops = [one.op for one in self.subject.diagnosis.activities] if self.subject else []
        self._bench.pin(next((op_key(op) for op in ops if op.position == self.options.selected_op), None))
        self.changed.emit()
