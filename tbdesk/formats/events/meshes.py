"""Reads the tensors of a logged mesh, and checks them against each other. Any thread may call this."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tbdesk.formats.events import schema
from tbdesk.formats.events.media import event_at, stored_array
from tbdesk.formats.events.mesh_config import material_in
from tbdesk.formats.events.mesh_tags import MeshPart, mesh_name, part_of
from tbdesk.formats.messages import build_messages
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.meshes import Mesh, MeshMaterial
from tbdesk.model.problem import Problem
from tbdesk.model.text import counted, decoded

MAX_BATCH = 10_000
_NOUNS = {MeshPart.VERTEX: "vertices", MeshPart.FACE: "faces", MeshPart.COLOR: "colours"}

MeshCall = dict[MeshPart, MediaPoint]
"""The tensors that one call of a writer logged."""


def calls_in(points: Iterable[MediaPoint]) -> list[MeshCall]:
    """Groups the points of one mesh. Writers log the vertices first, and the rest in the same record or the next."""
    calls: list[MeshCall] = []
    for point in sorted(points, key=lambda at: (at.step, at.path, at.offset, at.index_in_record, part_of(at.tag))):
        part = part_of(point.tag)
        if not calls or part <= max(calls[-1]) or point.step != next(iter(calls[-1].values())).step:
            calls.append({})
        calls[-1][part] = point
    return calls


@cache
def _plugin_data_class() -> Any:
    return build_messages("mesh", schema.MESH)["PluginData"]


class MeshBatch:
    """The meshes of one call. Making it raises nothing: `faults` says what is wrong, and the rest is kept."""

    def __init__(self, call: MeshCall, read_event: Callable[[MediaPoint], Any] = event_at) -> None:
        self.point = next(iter(call.values()))
        self.faults: list[str] = []
        self.notes: list[str] = []
        """What was assumed, though nothing is wrong."""
        self.missing: list[MeshPart] = []
        self._material = MeshMaterial()
        arrays = self._read(call, read_event)
        with np.errstate(all="ignore"):
            self._vertices = arrays.get(MeshPart.VERTEX, np.empty((0, 0, 3))).astype(np.float32, copy=False)
            self._is_finite = _in_all_columns(np.isfinite(self._vertices))
            if count := self._is_finite.size - np.count_nonzero(self._is_finite):
                self.faults.append(
                    f"vertices that are NaN or infinite are left out ({count:,} of {self._is_finite.size:,})"
                )
            self._faces, self._is_valid_face = self._checked_faces(self._for_batch(arrays, MeshPart.FACE))
            self._colours = self._checked_colours(self._for_batch(arrays, MeshPart.COLOR))

    def __len__(self) -> int:
        return len(self._vertices)

    @property
    def problems(self) -> list[Problem]:
        point = self.point
        place = f"the mesh {mesh_name(point.tag)!r} at step {point.step:,} (byte {point.offset:,})"
        return [Problem(point.path, f"{place}: {fault}", point.offset) for fault in self.faults]

    def mesh(self, sample: int) -> Mesh:
        vertices, is_finite = self._vertices[sample], self._is_finite[sample]
        faces = self._faces[sample % len(self._faces)]
        if not (is_valid := self._is_valid_face[sample % len(self._faces)]).all():
            faces = faces[is_valid]
        colours = None if self._colours is None else self._colours[sample % len(self._colours)]
        if not is_finite.all():
            new_indices = np.cumsum(is_finite, dtype=np.int32) - 1
            faces = new_indices[faces[_in_all_columns(is_finite[faces])]]
            vertices, colours = vertices[is_finite], None if colours is None else colours[is_finite]
        # Copies do not keep the whole batch in memory.
        return Mesh(vertices.copy(), faces.copy(), None if colours is None else colours.copy(), self._material)

    def _read(self, call: MeshCall, read_event: Callable[[MediaPoint], Any]) -> dict[MeshPart, NDArray[Any]]:
        events: dict[tuple[str, int], Any] = {}
        arrays = {}
        announced = 1 << MeshPart.VERTEX
        for part, point in call.items():
            try:
                if (point.path, point.offset) not in events:
                    events[point.path, point.offset] = read_event(point)
                value = _value_in(events[point.path, point.offset], point)
                arrays[part] = _rows_of_three(stored_array(value.tensor, point), part)
            except MediaError as error:
                self.faults.append(f"its {_NOUNS[part]} cannot be read: {error}")
                continue
            if part is MeshPart.VERTEX:
                try:
                    data = _plugin_data_class().FromString(value.metadata.plugin_data.content)
                    self._material, announced = material_in(data.config), data.parts
                except DecodeError:
                    self.faults.append("its configuration is damaged")
        self.missing = [part for part in MeshPart if announced >> part & 1 and part not in call]
        self.faults += [f"its {_NOUNS[part]} are missing from the log" for part in self.missing]
        return arrays

    def _for_batch(self, arrays: dict[MeshPart, NDArray[Any]], part: MeshPart) -> NDArray[Any] | None:
        """One set of faces or colours may serve all the meshes of a batch."""
        if part not in arrays or not len(self):
            return None
        if (count := len(arrays[part])) not in (1, len(self)):
            self.faults.append(f"its {_NOUNS[part]} are left out: their batch has {count:,} samples, not {len(self):,}")
            return None
        return arrays[part]

    def _checked_faces(self, logged: NDArray[Any] | None) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Returns the faces, and whether each is valid."""
        if logged is None:
            return np.empty((1, 0, 3), np.int32), np.empty((1, 0), bool)
        faces, count = logged.astype(np.int32), self._vertices.shape[1]
        is_valid = _in_all_columns((faces == logged) & (faces >= 0) & (faces < count))
        if invalid := is_valid.size - np.count_nonzero(is_valid):
            # PyTorch3D fills up the shorter meshes of a batch with such rows.
            padding = np.count_nonzero(_in_all_columns(logged == -1)) if len(logged) > 1 else 0
            if invalid > padding:
                vertices = counted(count, "vertex", "vertices")
                share = f"{invalid - padding:,} of {is_valid.size - padding:,}"
                self.faults.append(f"faces that point outside the {vertices} are left out ({share})")
        return faces, is_valid

    def _checked_colours(self, logged: NDArray[Any] | None) -> NDArray[np.uint8] | None:
        if logged is None or not logged.size:
            return None
        if (count := logged.shape[1]) != self._vertices.shape[1]:
            vertices = counted(self._vertices.shape[1], "vertex", "vertices")
            self.faults.append(f"its colours are left out: there are {count:,} for {vertices}")
            return None
        if logged.dtype == np.uint8:
            return logged
        if logged.dtype.kind == "f" and logged.min() >= 0 and 0 < logged.max() <= 1:
            self.notes.append("the colours are read as going from 0 to 1, not to 255")
            logged = logged * 255
        elif not (logged.min() >= 0 and logged.max() <= 255):
            self.notes.append("colours that are NaN or outside 0 to 255 are clipped")
            logged = np.nan_to_num(logged.astype(np.float32)).clip(0, 255)
        colours: NDArray[np.uint8] = logged.round().astype(np.uint8)
        return colours


def _value_in(event: Any, point: MediaPoint) -> Any:
    values = (value for value in event.summary.value if value.WhichOneof("value") == "tensor")
    matching = [value for value in values if decoded(value.tag or getattr(value, "node_name", b"")) == point.tag]
    if point.index_in_record >= len(matching):
        raise MediaError("the file has changed since it was read")
    return matching[point.index_in_record]


def _rows_of_three(array: NDArray[Any], part: MeshPart) -> NDArray[Any]:
    """Returns the array in the shape [batch, n, 3]. Colours may have a fourth column, the opacity, which is dropped."""
    columns = (3, 4) if part is MeshPart.COLOR else (3,)
    if array.ndim not in (2, 3) or array.shape[-1] not in columns or array.dtype.kind not in "fiu":
        raise MediaError(f"a tensor of shape {list(array.shape)} and this type is not numbers in rows of three")
    if array.ndim == 3 and len(array) > MAX_BATCH:
        raise MediaError(f"the batch has over {MAX_BATCH:,} samples")
    return (array if array.ndim == 3 else array[None])[..., :3]


def _in_all_columns(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """This is several times as fast as `flags.all(-1)`."""
    return flags[..., 0] & flags[..., 1] & flags[..., 2]
