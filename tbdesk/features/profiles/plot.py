"""The panels of a profile, for `tbdesk plot`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.console import pictures
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, Plotter, one_of_axes
from tbdesk.features.profiles.analysis.bottleneck import diagnoses, peers
from tbdesk.features.profiles.devices import choose_device
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS, empty_message
from tbdesk.features.profiles.model import Profile
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.features.profiles.panel_data import fitting_panel
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class ProfilePlotter(Plotter):
    panels: Mapping[str, str] = dict.fromkeys(PROFILE_PANELS, "MindData profile")
    aliases: Mapping[str, str] = {"utilization": "cpu"}

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("profiles").add_argument
        add("--device", type=int, metavar="ID", help="default: 1 if it exists, else the lowest id")
        add("--all-devices", action="store_true", help="overlay the devices in the device-queue panel")
        add(
            "--top",
            type=pictures.number_between(int, 1, 10**6),
            metavar="N",
            help="show only the N ops that use the most CPU",
        )
        add("--stacked", action="store_true", help="stack the CPU use of the ops")
        add("--per-worker", action="store_true", help="divide each op's CPU use by its number of workers")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return snapshot.has("profiles")

    def x_axis(self, request: PlotRequest) -> str:
        return one_of_axes(request.flags.x, ["relative", "step", "index", "batch"])

    def draw(self, request: PlotRequest) -> "PictureContents":
        profiles = [profile for profile in request.snapshot.of(Profile) if request.matches_runs(profile.name)]
        shown = shown_device(request, profiles)
        device = shown.diagnosis.device
        panel = request.panel or fitting_panel(device)
        if not (charts := PROFILE_PANELS[panel].charts(shown)):
            raise CommandError(empty_message(panel, device))
        charts = {title: make for title, make in charts.items() if request.matches_tags(title)}
        if not charts:
            raise CommandError("no chart's title matches --tags")
        pictures.start_qt()
        from tbdesk.features.profiles.ui.sheet import profile_contents

        def chart_view(title: str) -> ChartView:
            return request.with_switches(view_of(request.panel_view, title, is_linked=True))

        return profile_contents(shown, charts, chart_view, with_tree=panel == "pipeline")


def shown_device(request: PlotRequest, profiles: list[Profile]) -> ShownDevice:
    flags = request.flags
    stored = request.view.option("profile", ProfileOptions)
    devices = {(profile.key, device.id): (profile, device) for profile in profiles for device in profile.devices}
    if flags.device is None and stored.device in devices:
        profile, device = devices[stored.device]
    else:
        profile, device = choose_device(profiles, flags.device)
    options = replace(
        stored,
        by_batch=stored.by_batch if flags.x is None else flags.x != "relative",
        overlaid=flags.all_devices or stored.overlaid,
        top=flags.top or stored.top,
        stacked=flags.stacked or stored.stacked,
        per_worker=flags.per_worker or stored.per_worker,
        smoothing=stored.smoothing if flags.smoothing is None else flags.smoothing,
    )
    all_devices = [diagnoses(owner)[peer.id] for owner, peer in peers(profiles, profile)]
    return ShownDevice(diagnoses(profile)[device.id], all_devices, options, flags.smoothing or 0)
