"""Scheduler, iteration, memory and GPU logs."""

from tbdesk.feature_spec import (
    CommandSpec,
    Condition,
    Feature,
    InfoSpec,
    OptionsSpec,
    PanelSpec,
    ReportSpec,
    SectionSpec,
    Topic,
    having,
    lazy_in,
)

_lazy = lazy_in("tbdesk.features.jobs")


def _when(function: str) -> Condition:
    return having("jobs", _lazy(f"availability:{function}"))


FEATURE = Feature(
    "jobs",
    readers=(
        _lazy("reader:JobLogReader"),
        _lazy("sacct_json_reader:SacctJsonReader"),
        _lazy("snapshot_reader:MemorySnapshotReader"),
    ),
    panels=(
        PanelSpec(
            "jobs",
            "Jobs",
            _lazy("ui.panel:JobsPanel"),
            _when("has_jobs"),
            fits=_when("has_scheduled_jobs"),
            topic=Topic.CLUSTER,
        ),
        PanelSpec(
            "throughput",
            "Throughput",
            _lazy("ui.throughput:ThroughputPanel"),
            _when("has_iterations"),
            topic=Topic.CLUSTER,
        ),
        PanelSpec("memory", "Memory", _lazy("ui.memory:MemoryPanel"), _when("has_memory_traces"), topic=Topic.CLUSTER),
    ),
    sections=(SectionSpec("cpu", _lazy("ui.gpu_sections:GpuSections"), _when("has_gpu_logs"), _when("gpu_logs_fit")),),
    commands=(
        CommandSpec(
            "jobs", "report a cluster's usage; compare policies; summarise memory and GPU logs", _lazy("command:run")
        ),
    ),
    plotter=_lazy("plot:JobPlotter"),
    info=InfoSpec("jobs", ("jobs", "iterations", "memory", "gpu"), _lazy("report:as_json"), _lazy("report:report")),
    options=OptionsSpec("jobs", _lazy("options:JobOptions")),
    prepare=having("jobs", _lazy("availability:prepare")),
    report=ReportSpec(_lazy("report_parts:report_parts"), lambda snapshot: snapshot.has("jobs")),
)
