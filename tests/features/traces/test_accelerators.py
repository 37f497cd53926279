"""Kernels of every writer are found, count once, and belong to the step that launched them."""

import pytest

import tbdesk
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.figures.device_charts import busy_series
from tbdesk.features.traces.summary import summary
from tests.support.expected import check_case, output_of
from tests.support.places import DATA
from tests.support.traces import GPU_STEP, process, read, span, written

CASES = DATA / "traces" / "cases"
HOST = [span("ProfilerStep#1", 0, 100, "user_annotation"), span("aten::mm", 1, 8)]


def launched(number, call_start, start, duration, pid=9):
    return [
        span("cudaLaunchKernel", call_start, 1, "cuda_runtime", pid, args={"correlation": number}),
        span("gemm", start, duration, "kernel", pid % 9, 7, args={"correlation": number}),
    ]


def step(start, duration, pid=9):
    return span(f"ProfilerStep#{start}", start, duration, "user_annotation", pid)


def step_times(trace):
    steps = steps_of(trace)
    return list(zip((steps.starts // 1000).tolist(), (steps.ends // 1000).tolist(), strict=True))


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)
def test_it_reads_as_expected(case):
    check_case(case)
    assert output_of("trace", case / "input", "--strict")[1].count("note:") == (
        0 if case.name in ("trace-xpu", "trace-kernel-overrun") else 1
    )


def test_python_lists_the_notes_of_a_trace_that_it_has_read():
    logs = tbdesk.load(CASES / "trace-mtia" / "input")
    assert (logs.spans().role == "kernel").sum() == 18
    assert (["mtia_ccp_events" in note for note in logs.notes], list(logs.problems)) == ([True], [])


@pytest.mark.parametrize(
    ("call", "kernel", "copy", "wait"),
    [
        ("mlu_runtime", "kernel", "mlu_memcpy", "mlu_notifier"),
        ("gcu_driver", "gcu_kernel", "GCU_MEMCPY", "GCU_USER_ANNOTATION"),
        ("mtia_runtime", "mtia_ccp_events", "mtia_ccp_events", "mtia_ccp_events"),
        ("vendor api", "vendor tasks", "vendor tasks", "vendor_sync"),
    ],
)
def test_the_categories_of_any_device(tmp_path, call, kernel, copy, wait):
    events = [
        span("launch", 2, 1, call, args={"correlation": 1}),
        span("gemm_sync_free", 10, 60, kernel, 0, 7, args={"correlation": 1}),
        span("dma_request", 70, 10, copy, 0, 7, args={"correlation": 2}),
        span("event_wait", 0, 100, wait, 0, 8, args={"correlation": 3}),
    ]
    facts = summary(read(written(tmp_path, HOST + events)))
    assert facts["step_parts"] == [{"input_us": 0, "compute_us": 60, "copies_us": 10, "idle_us": 30}]
    assert facts["queue_delay"] == {"kernels": 1, "linked": 1, "mean_us": 7, "max_us": 7}


def test_a_trace_of_another_program_gets_no_device(tmp_path):
    events = [span("job", 0, 9, "node_runtime"), span("query", 1, 5, "sql", 3, args={"correlation": 4})]
    trace = read(written(tmp_path, events))
    assert (steps_of(trace).has_device, len(summary(trace)["top_ops_self"]), trace.raw.notes) == (False, 2, [])


def test_only_the_computing_tasks_of_ascend_are_kernels(tmp_path):
    def task(name, start, duration, task_type, number):
        return span(name, str(start), duration, None, 800, 2, args={"Task Type": task_type, "connection_id": number})

    events = [
        span("Node@launch", "2", 1, None, 700, args={"connection_id": 1}),
        task("MatMul", 10, 140, "KERNEL_AICORE", 1),
        task("MEMCPY_ASYNC", 5, 5, "PCIE_DMA_SQE", 2),
        task("EVENT_WAIT", 0, 5, "EVENT_WAIT_SQE", 3),
        span("Free", "0", 5, None, 900),
        span("hcom_allReduce", "0", 5, None, 901, args={"connection_id": 4}),
        *map(process, (700, 800, 900, 901), ("CANN", "Ascend Hardware", "Overlap Analysis", "HCCL")),
    ]
    trace = read(written(tmp_path, HOST + events))
    assert summary(trace)["step_parts"] == [{"input_us": 0, "compute_us": 140, "copies_us": 5, "idle_us": 5}]
    assert list(busy_series(trace)[0]) == ["Ascend Hardware (97%)"]
    assert "EVENT_WAIT" in trace.raw.notes[0] and "Overlap Analysis" in trace.raw.notes[1]


@pytest.mark.parametrize("device", ["/device:GPU:1", "/gpu:1", "Op execution threads: /device:gpu:1"])
@pytest.mark.parametrize("pids", [(2, 3, 4, 5), (2, 3), (4, 5), (2, 4, 5)], ids=str)
def test_tensorflow_1_counts_each_kernel_and_copy_once(tmp_path, device, pids):
    rows = {2: "stream:all", 3: "memcpy", 4: "stream:14", 5: "stream:15<MemcpyHtoD>"}
    events = [span("IteratorGetNext", 0, 10, "Op", 1), span("Conv2D", 10, 2, "Op", 1)]
    for pid in pids:
        events.append(process(pid, f"{device}/{rows[pid]} Compute"))
        events.append(span("MEMCPYHtoD", 10, 10, "Op", pid) if pid in (3, 5) else span("Conv2D", 20, 80, "Op", pid))
    trace = read(written(tmp_path, events))
    facts = summary(trace)
    assert (facts["kernel_total_us"], facts["memcpy_total_us"], facts["step_parts"][0]["input_us"]) == (80, 10, 10)
    assert facts["top_ops_self"] == [{"name": "Conv2D", "count": 1, "self_us": 2}]
    assert [name.upper() for name in busy_series(trace)[0]] == ["GPU:1 (90%)"]


def test_the_gpu_of_jax_is_found_in_its_json(tmp_path):
    events = [process(1, "/device:GPU:0"), process(9, "/host:CPU"), span("train", 0, 100, None, args={"step_num": 0})]
    for tid, line in enumerate(("Stream #13(Compute)", "XLA Ops", "Steps")):
        events.append({"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": line}})
        events.append(
            span("fusion", 10, 70, None, 1, tid, args={"step_num": 0} if line == "Steps" else {"hlo_op": "f"})
        )
    facts = summary(read(written(tmp_path, events)))
    assert (facts["kernel_total_us"], len(facts["steps"]), facts["bottleneck"]) == (70, 1, "compute")


def test_steps_follow_each_other_when_the_host_runs_ahead(tmp_path):
    earlier_work = span("gemm", 0, 30, "kernel", 0, 7, args={"correlation": 99})
    events = [step(0, 10), step(10, 10), step(20, 10), earlier_work, *launched(1, 5, 30, 50), *launched(2, 15, 80, 70)]
    trace = read(written(tmp_path, [*events, span("enumerate(DataLoader)#next", 10, 3)]))
    assert step_times(trace) == [(30, 80), (80, 150), (150, 150)]
    facts = summary(trace)
    assert [(row["dur_us"], row["dataloader_us"]) for row in facts["steps"]] == [(50, 0), (70, 3), (0, 0)]
    assert "until its last kernel ends" in facts["verdict"]


@pytest.mark.parametrize(("end", "times"), [(110, [(0, 100), (100, 200)]), (111, [(0, 111), (111, 200)])])
def test_a_small_overrun_keeps_the_recorded_steps(tmp_path, end, times):
    assert step_times(read(written(tmp_path, [step(0, 100), step(100, 100), *launched(1, 5, 10, end - 10)]))) == times


@pytest.mark.parametrize(("number", "times"), [(2, [(0, 50), (2, 90)]), (1, [(0, 10), (2, 12)])])
def test_each_process_has_its_own_steps_unless_their_ids_are_the_same(tmp_path, number, times):
    events = [step(0, 10), step(2, 10, 10), *launched(1, 5, 10, 40), *launched(number, 3, 10, 80, 10)]
    assert step_times(read(written(tmp_path, events))) == times


def test_the_verdict_names_work_that_is_in_no_step(tmp_path):
    trace = read(written(tmp_path, [step(0, 20), span("gemm", 10, 100, "kernel", 0, 7)]))
    assert "leaves out 90% of the GPU's work" in summary(trace)["verdict"]


@pytest.mark.parametrize("start", [10**12, 1_741_309_463_000_000])
def test_spans_with_lost_times_are_left_out_wherever_they_stand(tmp_path, start):
    events = [{**event, "ts": event["ts"] + start} for event in GPU_STEP]
    clean = read(written(tmp_path, events))
    lost = [
        span("reduce", 0, 0, "kernel", 0, 7),
        span("Memcpy", 0, start + 9, "gpu_memcpy", 0, 7),
        span("forward", 0, start + 70, "gpu_user_annotation", 0, 7),
    ]
    for mixed in (lost + events, events + lost):
        trace = read(written(tmp_path, mixed))
        assert (trace.length, trace.raw.origin) == (clean.length, clean.raw.origin)
        assert summary(trace)["step_parts"] == summary(clean)["step_parts"]
        assert "lost the time of 3 spans" in trace.raw.notes[0]


@pytest.mark.parametrize("other", [span("op", 0, 5), span("gemm", 0, 5, "kernel", 0, 7), span("mark", 0, 0)])
def test_a_trace_may_begin_at_time_0(tmp_path, other):
    trace = read(written(tmp_path, [other, span("op", 5_000_000, 5)]))
    assert (len(trace.starts), trace.raw.notes) == (2, [])
