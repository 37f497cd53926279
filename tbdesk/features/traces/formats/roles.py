"""Decides what a span is, from its own category, name and arguments."""

import re
from functools import lru_cache

from tbdesk.features.traces.formats.chrome_events import EventArguments
from tbdesk.features.traces.model import SpanRole, SpanSite

_ROLE_OF_CATEGORY = {
    **dict.fromkeys(("cpu_op", "operator"), SpanRole.OPERATOR),
    "user_annotation": SpanRole.RANGE,
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "runtime", "xpu_runtime", "privateuse1_runtime"), SpanRole.RUNTIME),
    "kernel": SpanRole.KERNEL,
    "memcpy": SpanRole.COPY,
    "memset": SpanRole.FILL,
    **dict.fromkeys(("cuda_sync", "trace"), SpanRole.NO_WORK),
}
# Kineto and its forks put the device's name in front of these words, as in `gpu_memcpy` and `mlu_memcpy`.
_ROLE_ON_ANY_DEVICE = {
    "kernel": SpanRole.KERNEL,
    "memcpy": SpanRole.COPY,
    "memset": SpanRole.FILL,
    "user_annotation": SpanRole.NO_WORK,
}
_ROLE_OF_PREFIX = {
    "IteratorGetNextOp::DoCompute": SpanRole.INPUT,
    "ProfilerStep#": SpanRole.STEP,
    "enumerate(DataLoader)#": SpanRole.INPUT,
    "Optimizer.": SpanRole.RANGE,
}
_TF1_INPUT_OPS = ("IteratorGetNext", "QueueDequeue")
# These lines of a device summarise its other lines, so their spans are not additional work.
_DERIVED_LINE = re.compile("Steps|XLA Modules|XLA TraceMe|Framework|TensorFlow|Source|Launch Stats|Name Scope|XLA Ops")
_COMMUNICATION_KERNEL = re.compile("nccl|rccl|msccl|cross_device_reduce", re.IGNORECASE)


def is_communication(site: SpanSite) -> bool:
    """Gloo has no kernels: its collectives are spans on threads of the host."""
    if site.role is SpanRole.KERNEL:
        return _COMMUNICATION_KERNEL.search(site.name) is not None
    return site.name.startswith("gloo:") and site.role in (SpanRole.OPERATOR, SpanRole.RANGE, SpanRole.OTHER)


def role_of(phase: str, name: str, category: str, arguments: EventArguments) -> SpanRole:
    if phase in ("i", "I"):
        return SpanRole.INSTANT
    role = _role_of_category(category.lower(), has_correlation=arguments.correlation is not None)
    # JAX and TensorFlow mark their steps and operators with these two arguments.
    if role is SpanRole.OTHER and arguments.step_num is not None:
        return SpanRole.STEP
    if role is SpanRole.OTHER and arguments.hlo_op is not None:
        return SpanRole.OPERATOR
    if category == "Op" and name.startswith(_TF1_INPUT_OPS):
        return SpanRole.INPUT
    if role in (SpanRole.OPERATOR, SpanRole.RANGE, SpanRole.OTHER):
        name = name.lstrip()
        for prefix, prefix_role in _ROLE_OF_PREFIX.items():
            if name.startswith(prefix):
                return prefix_role
    return role


@lru_cache(256)
def _role_of_category(category: str, has_correlation: bool) -> SpanRole:
    if category in _ROLE_OF_CATEGORY:
        return _ROLE_OF_CATEGORY[category]
    device, _, activity = category.partition("_")
    if activity in ("runtime", "driver") and has_correlation:
        return SpanRole.RUNTIME
    if device in ("cpu", "host"):
        return SpanRole.OTHER
    return _ROLE_ON_ANY_DEVICE.get(activity, SpanRole.OTHER)


def role_on_plane(plane: str, line: str, name: str) -> SpanRole:
    """For a device of TensorFlow 2 or JAX, which is a plane in an XSpace and a process in a Chrome trace."""
    is_work = line == "XLA Ops" if ":TPU:" in plane else not _DERIVED_LINE.search(line)
    if not is_work:
        return SpanRole.NO_WORK
    if "Memcpy" in name:
        return SpanRole.COPY
    if "Memset" in name:
        return SpanRole.FILL
    return SpanRole.KERNEL
