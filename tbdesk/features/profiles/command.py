"""`tbdesk profile`, with the flags and the summary of profilerparser."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from tbdesk.charts import picture
from tbdesk.charts.markers import OUTLINES
from tbdesk.console import pictures, reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError
from tbdesk.console.qt import has_display
from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.devices import choose_device
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS
from tbdesk.features.profiles.model import Profile, ProfileFile
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.features.profiles.tables import op_summaries, queue_summary, summary
from tbdesk.model.text import encodable, printable
from tbdesk.storage.locations import is_remote
from tbdesk.workspace.charts import ChartView, LineStyle

_SWITCHES = ("--throughput", "--no_plot", "--no-plot")
_BOOLEANS = {"t": True, "true": True, "f": False, "false": False}


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(_with_explicit_switches(arguments))
    if options.folder is not None and options.path is not None:
        parser.error("give the folder once: either with --path or as a plain argument")
    if options.save is not None:
        pictures.check_suffix(parser, options.save)
    path = options.folder or options.path or "."
    snapshot = reading.load(context, [path])
    profile, device = choose_device(snapshot.of(Profile), options.device_id)
    diagnosis = Diagnosis(device)

    path = snapshot.sources[0].path if is_remote(snapshot.sources[0].path) else path
    base_folder = path if snapshot.sources[0].search_stats.folders else os.path.dirname(path)
    folder = base_folder if profile.name == "." else os.path.join(base_folder, profile.name)
    names = {"pipeline_file": device.files.get(ProfileFile.PIPELINE), "cpu_file": device.files.get(ProfileFile.CPU)}
    lines = summary(device) | {
        key: encodable(os.path.join(folder, name)) if name else None for key, name in names.items()
    }
    verdict = diagnosis.verdict
    if options.json:
        result = {"device_id": device.id, "summary": lines, "queue": queue_summary(device), "ops": op_summaries(device)}
        print(json.dumps(result | {"bottleneck": verdict.code, "verdict": verdict.sentence}, allow_nan=False))
    else:
        text = [f"{key}:{value}" for key, value in (lines | {"bottleneck": verdict.code}).items()]
        print("\n".join(map(printable, [*text, verdict.sentence])))
    sys.stdout.flush()

    style = LineStyle(options.marker, options.width, options.alpha)
    profile_options = ProfileOptions((profile.key, device.id), throughput=options.throughput, top=options.top)
    profile_options = replace(profile_options, stride=options.plot_itv, style=style)
    opens_window = not (options.no_plot or options.json) and has_display()
    if options.save is not None:
        if opens_window:
            context.start_window_system()
        _save(ShownDevice(diagnosis, [diagnosis], profile_options), options.save)
    status = int(not profile.holds_data or (options.strict and bool(snapshot.problems)))
    if opens_window:
        return context.open_window([path], {"profile": profile_options}) or status
    return status


def _save(shown: ShownDevice, path: str) -> None:
    charts = {title: make for panel in PROFILE_PANELS.values() for title, make in panel.charts(shown).items()}
    if not shown.options.throughput:
        charts = {title: make for title, make in charts.items() if "Throughput" not in title}
    if not charts:
        raise CommandError("the profile has no data to draw")
    pictures.start_qt()
    from tbdesk.features.profiles.ui.sheet import profile_contents

    pictures.save(
        profile_contents(shown, charts, lambda title: ChartView(), with_tree=True), picture.PictureOptions(), path
    )


def _with_explicit_switches(arguments: Sequence[str]) -> list[str]:
    """A switch takes the next word only if that word is a boolean, so that a folder may follow it."""
    following = [*arguments[1:], ""]
    return [
        f"{word}=True" if word in _SWITCHES and after.lower() not in _BOOLEANS else word
        for word, after in zip(arguments, following, strict=False)
    ]


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise argparse.ArgumentTypeError(f"must be T, F, True or False, not {text!r}")
    return _BOOLEANS[text.lower()]


def _marker(text: str) -> str:
    if text.strip().lower() in ("", "none"):
        return ""
    if text not in OUTLINES:
        raise argparse.ArgumentTypeError(f"must be one of {' '.join(OUTLINES)} or None, not {text!r}")
    return text


def _parser() -> argparse.ArgumentParser:
    description = "Summarise a MindData profile, find its bottleneck, and open its panels."
    parser = argparse.ArgumentParser("tbdesk profile", description=description, allow_abbrev=False)
    add = parser.add_argument
    count = pictures.number_between(int, 1, 10**9)
    add("folder", nargs="?", metavar="DIR", help="the same as --path")
    add("--path", metavar="DIR", help="the profiling folder (default: .)")
    add("--device_id", "--device-id", type=int, metavar="ID", help="default: 1 if it exists, else the lowest id")
    add("--save", metavar="FILE", help="save the charts as one picture")
    add("--top", type=count, metavar="N", help="show only the N ops that use the most CPU")
    add("--plot_itv", "--plot-itv", type=count, default=1, metavar="N", help="plot every Nth point")
    add("--throughput", type=_boolean, default=False, metavar="[T|F]", help="add the throughput chart")
    add("--no_plot", "--no-plot", type=_boolean, default=False, metavar="[T|F]", help="do not open a window")
    add("--marker", type=_marker, default="o", help="one of matplotlib's marker letters (default: o)")
    add(
        "--width",
        type=pictures.number_between(float, 0.01, 20),
        default=1.0,
        help="size of lines and markers (default: 1)",
    )
    add("--alpha", type=pictures.number_between(float, 0, 1), default=0.9, help="opacity (default: 0.9)")
    add("--json", action="store_true", help="print one JSON object, and do not open a window")
    add("--strict", action="store_true", help="exit with status 1 if anything could not be read")
    return parser
