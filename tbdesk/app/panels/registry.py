"""Every panel. Of those that fit what was just opened, the first comes to the front."""

from collections.abc import Callable
from functools import partial

from tbdesk.app.panels.problems import ProblemsPanel
from tbdesk.app.panels.sources import SourcesPanel
from tbdesk.app.workbench import Workbench
from tbdesk.features.debugger.analysis.history import dumps_in
from tbdesk.features.debugger.ui.panel import DebuggerPanel
from tbdesk.features.jobs.model import GpuLog, IterationLog, JobFolder, JobLog, MemoryTrace
from tbdesk.features.jobs.ui.memory import MemoryPanel
from tbdesk.features.jobs.ui.schedules import JobsPanel
from tbdesk.features.jobs.ui.throughput import ThroughputPanel
from tbdesk.features.media.figures.cards import MEDIA
from tbdesk.features.profiles.figures.panels import fitting_panel
from tbdesk.features.profiles.model import Profile
from tbdesk.features.profiles.ui.device_queue import DeviceQueuePanel
from tbdesk.features.profiles.ui.pipeline import PipelinePanel
from tbdesk.features.profiles.ui.utilization import UtilizationPanel
from tbdesk.features.runs.ui.panel import RunsPanel
from tbdesk.features.scalars.ui.panel import ScalarsPanel
from tbdesk.features.sweeps.ui.panel import HyperparametersPanel
from tbdesk.features.traces.files import TraceFolder
from tbdesk.features.traces.ui.panel import TracePanel
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.panels.panel import Panel, PanelKind


def _has_traces(snapshot: Snapshot) -> bool:
    return bool(snapshot.of(TraceFolder))


def _trace_fits(snapshot: Snapshot) -> bool:
    return _has_traces(snapshot) and not snapshot.loading and not snapshot.of(Profile)


def _profile_kind(name: str, title: str, make: Callable[[Workbench], Panel]) -> PanelKind:
    def profiles(snapshot: Snapshot) -> list[Profile]:
        return [profile for profile in snapshot.settled().of(Profile) if profile.devices]

    def fits(snapshot: Snapshot) -> bool:
        return any(fitting_panel(profile.usual_device()) == name for profile in profiles(snapshot)[:1])

    def has_data(snapshot: Snapshot) -> bool:
        return bool(profiles(snapshot)) or (name != "pipeline" and _has_traces(snapshot))

    return PanelKind(name, title, make, has_data, fits=fits)


def _has(kind: type) -> Callable[[Snapshot], bool]:
    return lambda snapshot: any(folder.of(kind) for folder in snapshot.settled().of(JobFolder))


def _media_panel(name: str, bench: Workbench) -> Panel:
    """Imported here, as their readers need protobuf, which a window of scalars does without."""
    from tbdesk.features.media.ui import audio, graphs, grids, images, tensors, text

    panels: dict[str, Callable[[Workbench], Panel]] = {
        "histograms": grids.HistogramsPanel,
        "images": images.ImagesPanel,
        "text": text.TextPanel,
        "audio": audio.AudioPanel,
        "pr-curves": grids.PrCurvesPanel,
        "tensors": tensors.TensorsPanel,
        "graphs": graphs.GraphsPanel,
    }
    return panels[name](bench)


def _media_kind(name: str) -> PanelKind:
    def fits(snapshot: Snapshot) -> bool:
        """Not before it is known that there are no scalars, and nothing of another sort."""
        is_all_runs = all(isinstance(one, Run) for source in snapshot.sources for one in source.datasets)
        return is_all_runs and not snapshot.loading and MEDIA[name].is_in(snapshot.runs)

    make = partial(_media_panel, name)
    return PanelKind(name, MEDIA[name].title, make, lambda snapshot: MEDIA[name].is_in(snapshot.runs), fits=fits)


def _has_sweep(snapshot: Snapshot) -> bool:
    described = (run.hparams for run in snapshot.runs if run.hparams)
    first = next(described, None)
    return any(hparams != first for hparams in described)


def _has_own_jobs(snapshot: Snapshot) -> bool:
    return any(not folder.is_input(log) for folder in snapshot.settled().of(JobFolder) for log in folder.of(JobLog))


def _utilization_kind() -> PanelKind:
    cpu, has_gpus = _profile_kind("cpu", "Utilization", UtilizationPanel), _has(GpuLog)

    def fits(snapshot: Snapshot) -> bool:
        """A scheduler's log says more than the GPU log beside it."""
        others = any(_has(kind)(snapshot) for kind in (JobLog, IterationLog))
        return bool(cpu.fits and cpu.fits(snapshot)) or (has_gpus(snapshot) and not others)

    return cpu._replace(has_data=lambda snapshot: cpu.has_data(snapshot) or has_gpus(snapshot), fits=fits)


PANELS = (
    PanelKind("sources", "Sources", SourcesPanel, lambda snapshot: bool(snapshot.sources), at_side=True, is_short=True),
    PanelKind("runs", "Runs", RunsPanel, lambda snapshot: bool(snapshot.runs), at_side=True),
    PanelKind("scalars", "Scalars", ScalarsPanel, lambda snapshot: any(run.points for run in snapshot.runs)),
    PanelKind("hyperparameters", "Hyperparameters", HyperparametersPanel, _has_sweep),
    *(_media_kind(name) for name in MEDIA),
    PanelKind("trace", "Trace", TracePanel, _has_traces, fits=_trace_fits),
    _profile_kind("device-queue", "Device queue", DeviceQueuePanel),
    _utilization_kind(),
    _profile_kind("pipeline", "Pipeline", PipelinePanel),
    PanelKind("jobs", "Jobs", JobsPanel, _has(JobLog), fits=_has_own_jobs),
    PanelKind("throughput", "Throughput", ThroughputPanel, _has(IterationLog)),
    PanelKind("memory", "Memory", MemoryPanel, _has(MemoryTrace)),
    PanelKind("debugger", "Debugger", DebuggerPanel, lambda snapshot: bool(dumps_in(snapshot.settled()))),
    PanelKind("problems", "Problems", ProblemsPanel, lambda snapshot: bool(snapshot.problems), opens_by_itself=False),
)
