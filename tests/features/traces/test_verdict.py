import json

import numpy as np
import pytest

from tbdesk.features.traces.analysis.breakdown import breakdown_of
from tbdesk.features.traces.figures.device_charts import busy_series
from tbdesk.features.traces.summary import summary
from tests.support.commands import tbdesk
from tests.support.expected import output_of
from tests.support.places import DATA
from tests.support.ranks import ALL_REDUCE, launched
from tests.support.traces import read, span, written

STEP = span("ProfilerStep#1", 0, 1000, "user_annotation")


def facts_of(tmp_path, *events):
    return summary(read(written(tmp_path, [STEP, *events])))


def test_nccl_is_not_compute():
    facts = json.loads(output_of("trace", DATA / "ranks/trace-nccl", "--json")[0])
    parts = {"input_us": 0, "compute_us": 150, "communication_us": 800, "copies_us": 0, "idle_us": 50}
    assert (facts["step_parts"], facts["bottleneck"]) == ([parts] * 2, "communication")
    assert (facts["kernel_total_us"], [row["total_us"] for row in facts["top_communication"]]) == (1900, [1600])
    assert "Communication\n     1.600" in output_of("trace", DATA / "ranks/trace-nccl")[0]


def test_a_real_recording_of_gloo_is_not_blamed_on_python():
    waiting, slow = json.loads(output_of("trace", DATA / "ranks/gloo", "--json")[0]).values()
    assert (waiting["bottleneck"], slow["bottleneck"]) == ("communication", "input")
    assert [(row["name"], row["count"]) for row in waiting["top_communication"]] == [("gloo:all_reduce", 4)]


def test_a_gpu_that_waits_for_gloo_is_not_blamed_on_the_host(tmp_path):
    gloo = span("gloo:all_reduce", 100, 800, "user_annotation", tid=10)
    facts = facts_of(tmp_path, gloo, *launched("gemm", 1, 0, 0, 100), *launched("sgd", 2, 900, 900, 100))
    assert (facts["bottleneck"], facts["step_parts"][0]["communication_us"]) == ("communication", 800)


@pytest.mark.parametrize(
    ("name", "category", "arguments", "communication"),
    [
        ("RCCL_main_kernel", "kernel", {}, 500),
        ("void mscclKernel_Sum", "kernel", {}, 500),
        ("vllm::cross_device_reduce_1stage", "kernel", {}, 500),
        ("own_kernel", "kernel", {"Collective name": "allreduce"}, 500),
        ("gemm_with_Sync", "kernel", {}, 0),
        ("nccl:all_reduce", "gpu_user_annotation", {}, 0),
    ],
)
def test_what_is_communication(tmp_path, name, category, arguments, communication):
    facts = facts_of(tmp_path, span("gemm", 0, 9, "kernel", 0, 7), span(name, 9, 500, category, 0, 8, args=arguments))
    assert facts["breakdown"]["communication_us"] == communication


def test_communication_behind_compute_is_not_the_bottleneck(tmp_path):
    events = [*launched("gemm", 1, 0, 0, 900), *launched(ALL_REDUCE, 2, 5, 0, 1000, 20)]
    facts = facts_of(tmp_path, *events)
    assert (facts["bottleneck"], facts["breakdown"]["overlap_percent"]) == ("compute", 90)
    assert "most time is gemm. Exposed communication takes 10%. Other work overlaps 90%" in facts["verdict"]
    assert list(busy_series(read(written(tmp_path, events)))[1]) == ["Communication (100%)", "Compute (90%)"]


@pytest.mark.parametrize(
    ("last", "idle", "bottleneck", "words"),
    [
        (launched("add", 2, 890, 900, 100), [790, 10, 0, 0], "host", "has not launched"),
        (launched("add", 2, 50, 900, 100), [0, 0, 800, 0], "unknown", "already launched"),
        (launched("add", 2, 890, 900, 100)[1:], [0, 0, 0, 800], "unknown", "is not in the trace"),
    ],
)
def test_the_host_is_blamed_only_while_nothing_is_queued(tmp_path, last, idle, bottleneck, words):
    facts = facts_of(tmp_path, *launched("gemm", 1, 0, 0, 100), *last)
    assert (list(facts["step_idle"][0].values()), facts["bottleneck"]) == (idle, bottleneck)
    assert words in facts["verdict"]


def test_the_loader_is_not_blamed_while_work_is_queued(tmp_path):
    loader = span("enumerate(DataLoader)#next", 100, 800, "user_annotation")
    facts = facts_of(tmp_path, loader, *launched("gemm", 1, 0, 0, 100), *launched("add", 2, 50, 900, 100))
    assert (facts["step_parts"][0]["input_us"], facts["bottleneck"]) == (0, "unknown")


def test_tiny_kernels_wait_for_their_launches(tmp_path):
    events = [event for at in range(0, 1000, 20) for event in launched("add", at, at + 1, at + 16, 4)]
    assert facts_of(tmp_path, *events)["bottleneck"] == "launch"


@pytest.mark.parametrize(("duration", "share"), [(1050, "5%"), (1001, "less than 1%")])
def test_any_work_after_the_last_step_is_named(tmp_path, duration, share):
    verdict = facts_of(tmp_path, *launched("gemm", 1, 0, 0, duration))["verdict"]
    assert f"leaves out {share} of the GPU's work, which lies after the last step" in verdict


@pytest.mark.parametrize("seed", range(20))
def test_the_breakdown_equals_a_count_of_each_microsecond(tmp_path, seed):
    random = np.random.default_rng(seed)
    work, events = [], []
    for number in range(12):
        start, duration, delay = random.integers((100, 1, 0), (900, 60, 60)).tolist()
        kind, is_linked = int(random.integers(3)), random.random() < 0.8
        call, kernel = launched(("gemm", ALL_REDUCE, "Memcpy")[kind], number, start - delay, start, duration, number)
        events += [{**kernel, "cat": "gpu_memcpy" if kind == 2 else "kernel"}, *([call] if is_linked else [])]
        work.append((start, number, start + duration, kind, start - delay if is_linked else None))
    events.append(span("enumerate(DataLoader)#next", 300, 300, "user_annotation"))
    counts = dict.fromkeys((0, 1, 2, "input", "host", "launch", "other", "unknown"), 0)
    for time in range(min(work)[0], max(one[2] for one in work)):
        if running := [kind for start, _, end, kind, _ in work if start <= time < end]:
            counts[min(running)] += 1
            continue
        start, _, _, _, launch = min(one for one in work if one[0] > time)
        gap_start = max(one[2] for one in work if one[2] <= time)
        if launch is None:
            counts["unknown"] += 1
        elif time < launch:
            counts["input" if 300 <= time < 600 else "host"] += 1
        else:
            counts["launch" if start - max(launch, gap_start) < 30 else "other"] += 1
    found = breakdown_of(read(written(tmp_path, events)))
    times = found.compute, found.exposed_communication, found.memory, *found.idle_causes
    assert [time / 1000 for time in times] == list(counts.values())


def test_a_saved_picture_has_the_note_on_guessed_accelerator_spans(tmp_path):
    tbdesk("plot", DATA / "traces/cases/trace-mtia/input", "-o", tmp_path / "trace.svg")
    assert "taken" in (tmp_path / "trace.svg").read_text()
