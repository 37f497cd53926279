"""Profiler traces of PyTorch, TensorFlow and JAX."""

from typing import TYPE_CHECKING

from tbdesk.feature_spec import (
    CommandSpec,
    Feature,
    InfoSpec,
    Lazy,
    OptionsSpec,
    PanelSpec,
    ReportSpec,
    SectionSpec,
    Topic,
    having,
    lazy_in,
)

if TYPE_CHECKING:
    from tbdesk.model.snapshot import Snapshot

_lazy = lazy_in("tbdesk.features.traces")


def _has_traces(snapshot: "Snapshot") -> bool:
    return snapshot.has("traces")


_has_ranks = having("traces", _lazy("files:has_several_ranks"))
_has_before_and_after = having("traces", _lazy("comparison.sides:has_before_and_after"))


def _may_come_to_front(snapshot: "Snapshot") -> bool:
    return _has_traces(snapshot) and not snapshot.loading and not snapshot.has("profiles")


def _comparison_fits(snapshot: "Snapshot") -> bool:
    return _may_come_to_front(snapshot) and _has_before_and_after(snapshot)


def _trace_fits(snapshot: "Snapshot") -> bool:
    return _may_come_to_front(snapshot) and not _has_before_and_after(snapshot)


def _ranks_fit(snapshot: "Snapshot") -> bool:
    return _trace_fits(snapshot) and _has_ranks(snapshot)


FEATURE = Feature(
    "traces",
    readers=(_lazy("reader:TraceReader"),),
    panels=(
        PanelSpec(
            "trace",
            "Trace",
            _lazy("ui.panel:TracePanel"),
            _has_traces,
            _trace_fits,
            before="device-queue",
            topic=Topic.PROFILES,
        ),
        PanelSpec(
            "ranks",
            "Ranks",
            _lazy("ui.ranks_panel:RanksPanel"),
            _has_ranks,
            _ranks_fit,
            before="trace",
            topic=Topic.PROFILES,
        ),
        PanelSpec(
            "comparison",
            "Before and after",
            _lazy("ui.comparison_panel:ComparisonPanel"),
            having("traces", _lazy("files:has_several_traces")),
            _comparison_fits,
            before="device-queue",
            topic=Topic.PROFILES,
        ),
    ),
    sections=(
        SectionSpec("device-queue", _lazy("ui.sections:TraceSections"), _has_traces),
        SectionSpec("cpu", _lazy("ui.sections:TraceSections"), _has_traces),
    ),
    commands=(CommandSpec("trace", "show how the step time of a profiler trace is spent", _lazy("command:run")),),
    plotter=_lazy("plot:TracePlotter"),
    info=InfoSpec("traces", ("traces",), _lazy("info:as_json"), _lazy("info:as_text")),
    options=OptionsSpec("trace", Lazy("builtins", "str")),  # The name of the chosen trace.
    prepare=having("traces", _lazy("preparing:prepare")),
    report=ReportSpec(_lazy("report_parts:report_parts"), _has_traces),
)
