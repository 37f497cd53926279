"""The pixels of meshes and point clouds."""

import numpy as np
import pytest

from tbdesk.charts.camera import SceneBounds, SceneSpace, projection_of
from tbdesk.charts.clipping import Box
from tbdesk.features.meshes.rendering import thinning
from tbdesk.features.meshes.rendering.picture import DRAFT, FINAL, MeshLook, render
from tbdesk.model.meshes import Mesh, MeshMaterial
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import Camera, UpAxis
from tests.support.meshes import knot, scan, torus

BOX = Box(10, 20, 90, 80)
NO_FACES = np.empty((0, 3), np.int32)
UNLIT = MeshMaterial(is_lit=False)
WHITE = MeshLook((255, 255, 255))


def projection_for(mesh, camera=None, box=BOX):
    return projection_of(camera, SceneBounds.around(mesh.vertices, SceneSpace.SOLID), box)


def pixels_of(mesh, projection, look=WHITE, quality=DRAFT):
    return finish(render(mesh, projection, look, 1, quality)).pixels.astype(int)


def ray_cast(mesh, projection):
    """Tries every face at every pixel."""
    rows, columns = np.mgrid[BOX.top : BOX.bottom, BOX.left : BOX.right] + 0.5
    depth, pixels = np.full(rows.shape, -np.inf), np.zeros((*rows.shape, 4))
    for face in mesh.faces:
        x, y, z = projection.to_pixels(mesh.vertices[face])
        weights = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv([x, y, [1, 1, 1]]).T
        is_nearest = (weights >= 0).all(2) & (weights @ z > depth)
        depth[is_nearest] = (weights @ z)[is_nearest]
        pixels[is_nearest] = (weights @ np.column_stack([mesh.colours[face], [255] * 3]))[is_nearest]
    return pixels


@pytest.mark.parametrize("seed", range(8))
def test_faces_that_cut_through_each_other_match_a_ray_caster(seed):
    rng = np.random.default_rng(seed)
    faces, colours = np.arange(90, dtype=np.int32).reshape(-1, 3), rng.integers(0, 256, (90, 3), np.uint8)
    mesh = Mesh(rng.normal(size=(90, 3)).astype(np.float32), faces, colours, UNLIT)
    camera = Camera(rng.uniform(0, 360), rng.uniform(-90, 90), (0.0, 0.1, 0.2), rng.choice([0.01, 2, 8]))
    projection = projection_for(mesh, camera)
    expected = ray_cast(mesh, projection)
    assert expected[..., 3].any() and np.abs(pixels_of(mesh, projection) - expected).max() < 1.01


@pytest.mark.parametrize("cells", [1, 10, 170])
def test_neighbouring_faces_leave_no_gap(cells):
    """With 10 cells, the vertices and edges lie exactly on the centres of pixels."""
    x, y = np.mgrid[-50 : 50 : 1j * (cells + 1), -50 : 50 : 1j * (cells + 1)].reshape(2, -1) + 0.5
    a = np.arange(len(x)).reshape(cells + 1, -1)[:-1, :-1]
    faces = np.stack([a, a + 1, a + cells + 1, a + 1, a + cells + 2, a + cells + 1], -1).reshape(-1, 3)
    mesh = Mesh(np.column_stack([x, y, x]).astype(np.float32), faces.astype(np.int32))
    assert (pixels_of(mesh, projection_for(mesh, Camera(0, 0, (0, 0, 0), 60)))[..., 3] == 255).all()


def test_light_does_not_depend_on_the_order_of_corners_and_edges_are_darker():
    mesh = Mesh(*torus(8, 6))
    projection = projection_for(mesh)
    plain = pixels_of(mesh, projection)
    assert np.ptp(plain[plain[..., 3] > 0, 0]) > 100
    assert np.abs(plain - pixels_of(mesh._replace(faces=mesh.faces[:, ::-1]), projection)).max() <= 1
    darker = plain - pixels_of(mesh, projection, WHITE._replace(shows_edges=True))
    assert darker.min() == 0 and darker.max() > 80


def test_the_nearer_point_hides_the_other():
    cloud = Mesh(np.float32([[0, 0, 1], [0, 0, -1]]), NO_FACES, np.uint8([[255, 0, 0], [0, 0, 255]]))
    for azimuth, colour in ((0, [255, 0, 0]), (180, [0, 0, 255])):
        assert pixels_of(cloud, projection_for(cloud, Camera(azimuth, 0)))[30, 40].tolist() == [*colour, 255]


def test_a_logged_point_size():
    point = Mesh(np.zeros((1, 3), np.float32), NO_FACES)
    projection = projection_for(point, Camera(centre=(0, 0, 0), span=6))
    for material in (MeshMaterial(point_size=2), MeshMaterial(point_size=20, is_size_in_pixels=True)):
        covered = pixels_of(point._replace(material=material), projection, quality=FINAL)[..., 3].sum() / 255
        assert covered == pytest.approx(np.pi * 10**2, rel=0.02)


@pytest.mark.parametrize(("up", "direction"), list(zip(UpAxis, [(0, 1, 0), (0, 0, 1), (0, -1, 0)], strict=True)))
def test_the_chosen_axis_points_up_and_nothing_is_mirrored(up, direction):
    bounds = SceneBounds(SceneSpace.SOLID, (-1, -1, -1), (1, 1, 1), up=up)
    right, down, towards = projection_of(Camera(70, 0), bounds, BOX).axes
    assert -down == pytest.approx(direction) and np.cross(right, -down) == pytest.approx(towards)


@pytest.mark.parametrize("mesh", [Mesh(*knot(500, 60)), Mesh(scan(150_000), NO_FACES)], ids=["mesh", "cloud"])
def test_a_thinned_one_has_the_same_outline(mesh):
    small, projection = thinning.thinned(mesh), projection_for(mesh, box=Box(0, 0, 200, 200))
    assert len(small.faces) <= thinning.MAX_FACES and len(small.vertices) <= thinning.MAX_POINTS
    whole, thin = (pixels_of(one, projection)[..., 3] > 0 for one in (mesh, small))
    assert (whole != thin).sum() < 0.05 * whole.sum()


def test_faces_that_form_no_surface_take_bounded_time():
    rng = np.random.default_rng(0)
    mesh = Mesh(rng.normal(size=(999, 3)).astype(np.float32), rng.integers(0, 999, (50_000, 3), np.int32))
    assert len(thinning.thinned(mesh).faces) <= thinning.MAX_FACES
    assert 0 < finish(render(mesh, projection_for(mesh, box=Box(0, 0, 500, 500)), WHITE, 1, DRAFT)).drawn < 2000


@pytest.mark.filterwarnings("error")
def test_extreme_vertices_and_cameras_are_drawn_without_an_error():
    rng = np.random.default_rng(0)
    for _ in range(150):
        values = rng.choice([0, 0, 1, -1, 1e-44, 3e38, -3e38, 1e9], 3)
        faces = rng.integers(0, 5, (rng.choice([0, 6]), 3), np.int32)
        mesh = Mesh(rng.choice(values, (5, 3)).astype(np.float32), faces, rng.integers(0, 256, (5, 3), np.uint8))
        camera = Camera(
            *rng.choice([0, 90, 33], 2), (0, 0, 0) if rng.random() < 0.5 else (), rng.choice([1e-30, 1, 1e300])
        )
        look = WHITE._replace(shows_edges=True)
        assert pixels_of(mesh, projection_for(mesh, camera), look).shape == (60, 80, 4)
