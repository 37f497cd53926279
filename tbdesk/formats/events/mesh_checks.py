"""Checks the latest step of each mesh while its file is read, so that common faults are listed before it is shown.

Wrong faces and colours are usually wrong at every step, and vertices that have become NaN stay so. The other steps,
and large meshes, are checked when they are shown or exported.
"""

from collections import defaultdict
from collections.abc import Callable

from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind, Segment

_MAX_BYTES = 4 << 20
_MAX_MESHES = 100

Fetch = Callable[[int, int], bytes]
"""Takes a record's offset and its largest size. Returns the payload, or raises ValueError."""


class MeshChecks:
    """For one event file."""

    def __init__(self) -> None:
        self._segment: Segment | None = None
        self._results: dict[str, tuple[dict[str, tuple[int, int]], list[Problem]]] = {}
        """For each mesh: the step and the offset of each tag that was checked, and the problems."""

    @property
    def problems(self) -> list[Problem]:
        return [problem for _, problems in self._results.values() for problem in problems]

    def update(self, segment: Segment, fetch: Fetch) -> None:
        if segment is self._segment or len(segment.series) == len(segment.scalars):
            return
        from tbdesk.formats.events.mesh_tags import mesh_name  # Logs of scalars never get here.

        self._segment = segment
        latest: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        for tag, kind in segment.series:
            if kind is Kind.MESH and (len(latest) < _MAX_MESHES or mesh_name(tag) in latest):
                block = segment.series[tag, kind]
                latest[mesh_name(tag)][tag] = block.step_range[1], block.offsets.item(-1)
        budget = _MAX_BYTES
        for name, places in latest.items():
            if name in self._results and self._results[name][0] == places:
                continue
            last_step = max(places.values(), key=lambda place: place[1])[0]
            offsets = {tag: offset for tag, (step, offset) in places.items() if step == last_step}
            payloads = {}
            try:
                for offset in set(offsets.values()):
                    payloads[offset] = fetch(offset, budget)
                    budget -= len(payloads[offset])
            except ValueError:
                self._results[name] = places, []
            else:
                self._results[name] = places, _problems_in(segment.path, last_step, offsets, payloads)


def _problems_in(path: str, step: int, offsets: dict[str, int], payloads: dict[int, bytes]) -> list[Problem]:
    from tbdesk.formats.events.media import event_in
    from tbdesk.formats.events.meshes import MeshBatch, calls_in
    from tbdesk.model.media import MediaPoint

    call = calls_in(MediaPoint(path, offset, tag, 0, step, 0, False) for tag, offset in offsets.items())[-1]
    return MeshBatch(call, lambda point: event_in(payloads[point.offset], point)).problems
