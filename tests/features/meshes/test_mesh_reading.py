"""Meshes from the real writers, faulty ones, and their export."""

import json

import numpy as np
import pytest
import trimesh

import tbdesk
from tbdesk import cli
from tbdesk.features.meshes.samples import MAX_CALLS, calls_at, read_sample
from tbdesk.formats.events.mesh_config import material_in
from tbdesk.formats.events.reader import EventFileReader, PageSizes
from tbdesk.model.meshes import MeshMaterial
from tbdesk.model.run import Kind
from tbdesk.runs.tracks import tracks
from tbdesk.storage import volumes
from tests.fuzzing.damage import payloads_of
from tests.support import wire
from tests.support.meshes import colours_of, log_meshes, torus
from tests.support.places import DATA, SAMPLES
from tests.support.reading import snapshot_of

VERTICES, FACES = torus(6, 4)
COLOURS = colours_of(VERTICES)


def shown(folder, cursor=None, sample=0):
    (track,) = tracks(snapshot_of(folder).runs[0], Kind.MESH)
    return read_sample(calls_at(track, cursor), sample)


def faults(problems):
    return [problem.message.split(": ", 1)[1] for problem in problems]


def changed(array, place, value):
    array = array.astype(float)
    array[place] = value
    return array


@pytest.mark.parametrize("folder", [DATA / "meshes/torch", SAMPLES / "spatial/mesh-tensorboardx"], ids=["torch", "X"])
def test_the_samples_give_what_was_logged(folder):
    if not folder.exists():
        pytest.skip("the shared samples are not here")
    logs = tbdesk.load(folder)
    frame, expected = logs.meshes(), json.loads((folder / "expected.json").read_text())["meshes"]
    assert (len(frame), logs.problems) == (sum(one["batch"] for one in expected), [])
    for one in expected:
        batch = frame[(frame["tag"] == one["tag"]) & (frame["step"] == one["step"])]
        first, vertices = batch.iloc[0], np.vstack(batch["vertices"])
        assert (len(first.vertices), len(first.faces)) == (one["vertices"], one["faces"])
        assert [vertices[0].tolist(), vertices.min(0).tolist(), vertices.max(0).tolist()] == [
            one["first_vertex"],
            one["min"],
            one["max"],
        ]
        assert (first.faces[-1].tolist() if one["faces"] else None) == one["last_face"]
        assert (None if first.colours is None else first.colours[-1].tolist()) == one["last_colour"]


@pytest.mark.parametrize("mode", ["eager", "graph"])
def test_tensorflow_s_meshes(mode, default_kernel):
    """One writes a record for each tensor. The other leaves out the plugin's name after the first step."""
    for step in (1, 2):
        mesh, facts = shown(DATA / "meshes/tensorflow" / mode, step)
        assert (facts.subtitle, facts.notes) == (f"Step {step} · 8 vertices · 12 faces", ())
        assert trimesh.Trimesh(mesh.vertices, mesh.faces).volume == step**3
        assert (mesh.colours == mesh.vertices / step * 255).all()
        assert mesh.material.shows_edges == (mode == "eager")


def test_tensorboard_s_own_summary(tmp_path, monkeypatch):
    pytest.importorskip("tensorboard", reason="TensorBoard does not allow the lowest protobuf")
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.compat.tensorflow_stub import dtypes
    from tensorboard.plugins.mesh import summary_v2

    monkeypatch.setattr(summary_v2, "tf", dtypes)  # It needs only the names of the dtypes.
    config = {"material": {"cls": "MeshBasicMaterial", "color": 0x102030}}
    summary = summary_v2.mesh_pb("layer_1", VERTICES[None], FACES[None], COLOURS[None], config)
    wire.write(tmp_path, wire.record(Event(step=3, summary=summary).SerializeToString()))
    mesh, _ = shown(tmp_path)
    assert all(map(np.array_equal, mesh[:3], (VERTICES, FACES, COLOURS)))
    assert mesh.material == MeshMaterial((16, 32, 48), is_lit=False)
    assert list(tbdesk.load(tmp_path).meshes()["tag"]) == ["layer_1"]


def test_info_still_lists_each_tensor(capsys):
    assert cli.run(["info", str(DATA / "meshes/tensorflow/eager"), "--json"]) == 0
    tags = json.loads(capsys.readouterr().out)["runs"]["."]["tags"]
    assert {tag: (facts["kind"], facts["count"]) for tag, facts in tags.items()} == {
        f"shapes/cube_{part}": ("mesh", 2) for part in ("VERTEX", "FACE", "COLOR")
    }


@pytest.mark.parametrize(
    ("change", "fault", "counts"),
    [
        *(
            (
                {"faces": changed(FACES, (0, 1), index)},
                "faces that point outside the 24 vertices are left out (1 of 48)",
                (24, 47, True),
            )
            for index in (24, -1, 0.5, np.nan, 1e30)
        ),
        (
            {"vertices": changed(VERTICES, (5, 2), np.nan)},
            "vertices that are NaN or infinite are left out (1 of 24)",
            (23, 42, True),
        ),
        ({"vertices": VERTICES + np.inf}, "vertices that are NaN or infinite are left out (24 of 24)", (0, 0, True)),
        ({"colors": COLOURS[:20]}, "its colours are left out: there are 20 for 24 vertices", (24, 48, False)),
        ({"faces": np.stack([FACES] * 2)}, "its faces are left out: their batch has 2 samples, not 1", (24, 0, True)),
        (
            {"faces": FACES.reshape(-1, 4)},
            "its faces cannot be read: a tensor of shape [1, 36, 4] and this type is not numbers in rows of three",
            (24, 0, True),
        ),
    ],
)
def test_a_fault_is_a_problem_and_the_rest_is_kept(tmp_path, change, fault, counts):
    log_meshes(tmp_path, {"vertices": VERTICES, "faces": FACES, "colors": COLOURS} | change)
    logs = tbdesk.load(tmp_path)
    assert faults(logs.problems) == [fault] and "'m' at step 0" in logs.problems[0].message
    (mesh,) = logs.meshes().itertuples()
    assert len(logs.problems) == 1
    assert (len(mesh.vertices), len(mesh.faces), mesh.colours is not None) == counts
    assert {face.tobytes() for face in mesh.vertices[mesh.faces]} <= {face.tobytes() for face in VERTICES[FACES]}


def test_an_earlier_step_is_checked_when_it_is_read(qapp, tmp_path, capsys):
    calls = ({"vertices": VERTICES, "faces": FACES + 1 - step, "global_step": step} for step in (0, 1))
    logs = str(log_meshes(tmp_path / "logs", *calls))
    plot = ["plot", logs, "--panel", "meshes", "--strict", "--dpi", "40", "-o", str(tmp_path / "a.png")]
    assert (cli.run(plot), capsys.readouterr().err) == (0, "")
    for command in ([*plot, "--step", "0"], ["export", logs, "--strict", "--meshes", str(tmp_path / "out")]):
        assert cli.run(command) == 1
        assert capsys.readouterr().err.count("faces that point outside the 24 vertices are left out (6 of 48)") == 1


def test_a_file_that_ends_within_a_mesh(tmp_path):
    (file,) = (DATA / "meshes/tensorflow/eager").iterdir()
    records = list(map(wire.record, payloads_of(file.read_bytes())))
    path = wire.write(tmp_path, b"".join(records[:-1]))
    logs = tbdesk.load(tmp_path)
    assert faults(logs.problems) == ["its colours are missing from the log"]
    assert len(shown(tmp_path)[0].faces) == 12
    wire.append(path, records[-1])
    assert logs.reload().problems == []


def test_the_cache_gives_the_same_meshes_and_problems(tmp_path):
    calls = ({"vertices": VERTICES, "faces": FACES + 1, "global_step": step} for step in range(9))
    (path,) = map(str, log_meshes(tmp_path, *calls).iterdir())
    sizes = PageSizes(usual=600, per_column=0, min_cached_file=0, min_cached_source=1)
    readers = [EventFileReader(path, sizes=sizes) for _ in range(2)]
    readers[1]._skim = None  # It must not read the file again.
    first, second = (reader.read(volumes.status(path), lambda: False, 1) for reader in readers)
    assert first.problems == second.problems != ()
    offsets = [reading.contents[0].series["m_2", Kind.MESH].offsets.tolist() for reading in (first, second)]
    assert offsets[0] == offsets[1] and len(offsets[0]) == 9


def test_the_samples_of_a_step_are_its_batches_in_order(tmp_path):
    padded = np.stack([FACES, changed(FACES, slice(40, None), -1)])
    log_meshes(
        tmp_path,
        {"vertices": VERTICES},
        {"vertices": np.stack([VERTICES + 1, VERTICES + 2]), "faces": padded, "colors": COLOURS / 255},
        {"vertices": np.stack([VERTICES + 3, VERTICES + 4]), "faces": FACES},
    )
    for sample, faces in enumerate((0, 48, 40, 48, 48)):
        mesh, facts = shown(tmp_path, sample=sample)
        assert np.array_equal(mesh.vertices, VERTICES + sample) and len(mesh.faces) == faces
        assert (facts.samples, facts.problems) == (5, ())
        assert np.array_equal(mesh.colours, COLOURS) == (sample in (1, 2)) == ("0 to 1" in "".join(facts.notes))
    assert "sample 5 of 5" in shown(tmp_path, sample=9)[1].subtitle


def test_only_the_latest_calls_of_a_step_are_shown(tmp_path):
    log_meshes(tmp_path, *({"vertices": VERTICES + number, "faces": FACES} for number in range(MAX_CALLS + 6)))
    mesh, facts = shown(tmp_path)
    assert np.array_equal(mesh.vertices, VERTICES + 6)
    assert (facts.samples, facts.notes) == (64, ("Only the last 64 of the batches at this step are read.",))
    assert len(tbdesk.load(tmp_path).meshes()) == 70


def test_the_material():
    config = {"material": {"color": "#ff8000", "size": 3, "sizeAttenuation": False, "wireframe": True}}
    assert material_in(json.dumps(config).encode()) == MeshMaterial((255, 128, 0), 3, True, True)
    for text in (b"", b"null", b"[1]", b"\xff", b"[" * 50_000, b'{"material": {"size": NaN, "color": -1}}'):
        assert material_in(text) == MeshMaterial()


def test_another_program_reads_the_exported_files(tmp_path):
    calls = {"tag": "../a", "vertices": VERTICES, "faces": FACES, "colors": COLOURS}, {"vertices": VERTICES[:5]}
    log_meshes(tmp_path / "logs/run", *calls)
    assert cli.run(["export", str(tmp_path / "logs"), "--meshes", str(tmp_path / "out")]) == 0
    rows = [line.split(",")[:5] for line in (tmp_path / "out/index.csv").read_text().splitlines()[1:]]
    assert rows == [["run/a/00000000-0.ply", "run", "../a", "0", "0"], ["run/m/00000000-0.ply", "run", "m", "0", "0"]]
    mesh, cloud = (trimesh.load(tmp_path / "out" / row[0], process=False) for row in rows)
    assert all(
        map(np.array_equal, (mesh.vertices, mesh.faces, mesh.visual.vertex_colors[:, :3]), (VERTICES, FACES, COLOURS))
    )
    assert isinstance(cloud, trimesh.PointCloud) and np.array_equal(cloud.vertices, VERTICES[:5])
    assert cli.run(["export", str(DATA / "resume"), "--meshes", str(tmp_path / "none")]) == 1


def test_any_tensors_give_valid_meshes(tmp_path):
    rng = np.random.default_rng(0)

    def tensor():
        shape = rng.integers(0, 3), rng.integers(0, 7), rng.choice([3, 3, 3, 3, 2, 4])
        return rng.choice([*range(5)] * 6 + [-1, 0.5, 300, np.nan, np.inf, 3e38], shape)

    calls = ({"vertices": tensor(), "faces": tensor(), "colors": tensor(), "global_step": step} for step in range(300))
    meshes = list(tbdesk.load(log_meshes(tmp_path, *calls)).meshes().itertuples())
    assert sum(len(mesh.faces) for mesh in meshes) > 10
    for mesh in meshes:
        assert np.isfinite(mesh.vertices).all() and set(mesh.faces.flat) <= set(range(len(mesh.vertices)))
        assert mesh.colours is None or mesh.colours.shape == mesh.vertices.shape
