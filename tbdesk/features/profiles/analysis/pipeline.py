"""The shape of a pipeline, and what each op did while batches flowed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.profiles.model import Device, Op, Pipeline, Sampled, Usage
from tbdesk.series.reduction import Floats

_MAX_AVERAGED = 50_000


class Activity(NamedTuple):
    """An op's mean queue fill and CPU use."""

    op: Op
    fill: float | None
    """How full the output queue is, from 0 to 1."""
    cpu: float | None
    """In percent of one core, for all workers together."""

    @property
    def load(self) -> float | None:
        """The CPU use per worker."""
        return None if self.cpu is None else self.cpu / max(1, self.op.workers or 1)


def roots(pipeline: Pipeline) -> list[Op]:
    """Returns the ops that feed no other op. A valid file has exactly one."""
    feeding = {position for op in pipeline.ops for position in op.inputs}
    return [op for op in pipeline.ops if op.position not in feeding]


def in_flow_order(pipeline: Pipeline) -> list[Op]:
    """Returns the ops from the sources to the root. MindSpore 1 writes unlabelled ops in that order."""

    def upstream(op: Op) -> list[Op]:
        return [*(earlier for position in op.inputs for earlier in upstream(pipeline.ops[position])), op]

    return [op for root in roots(pipeline) for op in upstream(root)] if pipeline.is_labelled else list(pipeline.ops)


def as_text(pipeline: Pipeline) -> str | None:
    """Returns text such as `[A(id=2), B(id=3)] -> Zip(id=1)`, or None if the ops have no labels."""

    def chain(op: Op) -> str:
        return f"{joined([pipeline.ops[position] for position in op.inputs])} -> {op.code}" if op.inputs else op.code

    def joined(ops: list[Op]) -> str:
        return chain(ops[0]) if len(ops) == 1 else f"[{', '.join([chain(op) for op in ops])}]"

    return joined(roots(pipeline)) if pipeline.is_labelled else None


def total(usage: Usage) -> Sampled:
    """Returns user plus system time, over the range in which both were sampled."""
    first = max(series.first for series in usage)
    end = min(series.first + len(series.values) for series in usage)
    user, system = (series.values[first - series.first : max(first, end) - series.first] for series in usage)
    summed: Floats = np.add(user, system, dtype=np.float64)
    return Sampled(first, summed)


def mean_within(series: Sampled, samples: slice) -> float | None:
    return quick_mean(series.values[: max(0, samples.stop - series.first)])


def quick_mean(values: NDArray[Any]) -> float | None:
    """Returns the mean. For a very long series, it is the mean of evenly spaced values."""
    stride = (len(values) // _MAX_AVERAGED) | 1  # An odd stride sees both values of an alternating pattern.
    taken = values[::stride]
    taken = taken[~np.isnan(taken)]
    return float(taken.mean()) if len(taken) else None


def activities(device: Device, samples: slice) -> list[Activity]:
    """Returns the activity of each op, in flow order. With no pipeline file, the ops are known only by their ids."""
    usages = device.cpu.ops if device.cpu else {}
    if device.pipeline:
        ops = in_flow_order(device.pipeline)
        if not device.pipeline.is_labelled:  # Any remaining labels belong to an older pipeline.
            ops = [op._replace(id=None, type=None, workers=None) for op in ops]
    else:
        ids = sorted((op_id for op_id in usages if op_id >= 0), reverse=True)
        ops = [Op(position, op_id, None, None, (), None) for position, op_id in enumerate(ids)]
    result = []
    for op in ops:
        size = mean_within(Sampled(0, op.queue.sizes), samples) if op.queue else None
        usage = None if op.id is None else usages.get(op.id)
        cpu = sum(mean_within(series, samples) or 0 for series in usage) if usage else None
        result.append(Activity(op, size / op.queue.capacity if op.queue and size is not None else None, cpu))
    return result
