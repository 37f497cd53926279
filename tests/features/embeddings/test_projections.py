"""PCA, t-SNE, the alignment of steps, neighbours and colours."""

import json
import math
import sys

import numpy as np
import psutil
import pytest

import tbdesk
from tbdesk.features.embeddings.analysis.colouring import automatic_columns, colours_by
from tbdesk.features.embeddings.analysis.lasso import inside_outline
from tbdesk.features.embeddings.analysis.neighbours import nearest_points
from tbdesk.features.embeddings.analysis.pca import principal_components
from tbdesk.features.embeddings.analysis.tsne import run_tsne
from tbdesk.features.embeddings.options import Distance, ProjectionSettings
from tbdesk.features.embeddings.raster import DotRaster
from tbdesk.model.pausing import finish
from tests.support.embeddings import as_tsv, clusters, write_listed
from tests.support.places import SAMPLES, needs_samples


@needs_samples
def test_the_sample_of_tensorboardx():
    logs = tbdesk.load(SAMPLES / "spatial/projector")
    for expected in json.loads((SAMPLES / "spatial/projector/expected.json").read_text())["embeddings"]:
        frame = logs.embeddings(tags=expected["tag"], step=expected["step"], projection="pca", dimensions=3)
        vectors, labels = np.stack(frame.vector), frame.iloc[:, 8:]
        assert vectors.shape == (expected["points"], expected["dims"])
        assert (vectors[0], vectors.sum()) == (pytest.approx(expected["first_vector"]), pytest.approx(expected["sum"]))
        if expected["columns"]:
            assert (list(labels), labels.iloc[-1].tolist()) == (expected["columns"], expected["last_row"])
            ratios = frame.attrs["variance_explained"][0]["ratios"]
            assert ratios == pytest.approx(expected["pca_variance_ratio"], abs=1e-4)
            for distance, nearest in expected["nearest_to_first"].items():
                assert finish(nearest_points(vectors, 0, Distance(distance), 5)).points.tolist() == nearest
        elif expected["first_row"]:
            assert labels.label[0] == expected["first_row"]
    assert logs.problems == []


@pytest.mark.parametrize(("dimensions", "scale", "shift"), [(16, 1, 0), (16, 1, 1e4), (16, 1e25, 0), (1100, 1, 0)])
def test_pca_agrees_with_the_singular_values(dimensions, scale, shift):
    vectors = clusters(90, dimensions)[0] * np.float32(scale) + np.float32(shift)
    vectors[5, 0], vectors[6, 1] = np.nan, np.inf
    found = finish(principal_components(vectors, 3))
    finite = np.delete(vectors, [5, 6], axis=0).astype(float)
    left, values, _ = np.linalg.svd(finite - finite.mean(axis=0), full_matrices=False)
    assert found.variance_ratios == pytest.approx(values[:3] ** 2 / np.sum(values**2), abs=1e-5)
    coordinates = np.delete(found.coordinates, [5, 6], axis=0)
    np.testing.assert_allclose(abs(coordinates), abs(left[:, :3] * values[:3]), atol=0.01 * scale)
    assert np.isnan(found.coordinates[5:7]).all()


@pytest.mark.parametrize(
    ("vectors", "ratios"), [([[1.0], [3.0]], [1, 0, 0]), ([[2.0, 2]], [0, 0, 0]), ([[math.nan, 1]], [0, 0, 0])]
)
def test_pca_of_too_little(vectors, ratios):
    assert finish(principal_components(np.array(vectors), 3)).variance_ratios.tolist() == ratios


@pytest.mark.parametrize("matched_by", ["row", "label", "component"])
def test_steps_do_not_flip(tmp_path, matched_by):
    """The space turns a little at each step, which flips the unaligned components again and again."""
    random, (vectors, classes), places = np.random.default_rng(0), clusters(120, 4, spread=0.3), []
    for step in range(12):
        cosine, sine = math.cos(step / 4), math.sin(step / 4)
        turned = vectors @ np.kron(np.eye(2), [[cosine, sine], [-sine, cosine]])
        order = np.arange(120) if matched_by == "row" else random.permutation(120)[: 100 + step]
        labels = as_tsv(classes[order, None]) if matched_by == "label" else None
        write_listed(tmp_path, as_tsv(turned[order]), labels, f"e:{step:05d}")
        places.append((classes[order], finish(principal_components(turned[order], 2)).coordinates))
    frame = tbdesk.load(tmp_path).embeddings(projection="pca")
    aligned = [(kinds, frame[frame.step == step][["x", "y"]].to_numpy()) for step, (kinds, _) in enumerate(places)]

    def largest_move(steps):
        centres = [[points[kinds == kind].mean(axis=0) for kind in range(6)] for kinds, points in steps]
        return np.linalg.norm(np.diff(centres, axis=0), axis=2).max()

    assert largest_move(aligned) < 1.5 < 5 < largest_move(places)
    np.testing.assert_allclose(aligned[-1][1], places[-1][1], atol=1e-6)


def test_neighbours_by_each_distance():
    vectors = np.array([[1, 0], [9, 0], [1, 1], [0, 0], [math.nan, 0], [-2, 0]])
    points, distances = finish(nearest_points(vectors, 0, Distance.COSINE, 9))
    assert (points.tolist(), distances) == ([1, 2, 5], pytest.approx([0, 1 - 0.5**0.5, 2]))
    points, distances = finish(nearest_points(vectors, 0, Distance.EUCLIDEAN, 3))
    assert (points.tolist(), distances.tolist()) == ([2, 3, 5], [1, 1, 3])


def test_a_lasso_may_be_concave():
    outline = np.array([(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)], float)
    x, y = np.array([(0.5, 2), (2, 2), (3.5, 2), (2, 0.5), (5, 1)]).T
    assert inside_outline(x, y, outline).tolist() == [True, False, True, True, False]


def test_colours_of_classes_numbers_and_too_many_categories():
    labels = {
        "word": [f"w{number}" for number in range(100)],
        "digit": [str(number % 12) for number in range(100)],
        "loss": ["", "nan", *(str(number / 2) for number in range(98))],
        "count": [str(10**7 // (number + 1) ** 2) for number in range(100)],
    }
    assert automatic_columns(labels) == ("digit", "word")
    digits, words, loss, count = (colours_by(labels, name, 100) for name in ("digit", "word", "loss", "count"))
    assert [label for label, _ in digits.entries] == list(map(str, range(12))) and len(set(digits.slots)) == 13
    assert digits.codes[:14].tolist() == [*range(12), 0, 1]
    assert words.entries[-1][0] == "80 others"
    assert (loss.scale[:3], loss.codes[[0, 1, 2, 99]].tolist()) == ((0, 48.5, False), [33, 33, 0, 32])
    assert count.scale.is_log


def test_a_later_dot_covers_an_earlier_one():
    raster = DotRaster(20, 10, 6, 0xFFFFFFFF)
    raster.draw(np.array([0, 9, 11]), np.array([0, 5, 5]), np.array([0xFF000000, 0xFFFF0000, 0xFF0000FF], np.uint32), 3)
    picture = raster.pixels[6:-6, 6:-6]
    assert picture[5, [4, 7, 10, 13, 19]].tolist() == [0xFFFFFFFF, 0xFFFF0000, 0xFF0000FF, 0xFF0000FF, 0xFFFFFFFF]
    assert picture[0, 0] == 0xFF000000 and picture[0, 3] == 0xFF7F7F7F


def test_without_the_library_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openTSNE", None)
    with pytest.raises(ValueError, match="pip install openTSNE"):
        tbdesk.load(write_listed(tmp_path, as_tsv(clusters(9)[0]))).embeddings(projection="tsne")


@pytest.mark.slow
def test_tsne_is_seeded_and_can_be_stopped(tmp_path):
    pytest.importorskip("openTSNE", reason="needs the extra `tsne`; run `make test-all`")
    vectors, classes = clusters(60)
    vectors[0] = np.nan
    logs = tbdesk.load(write_listed(tmp_path, as_tsv(vectors)))
    first, second = (logs.embeddings(projection="tsne", seed=3)[["x", "y"]].to_numpy() for _ in range(2))
    np.testing.assert_array_equal(first, second)
    nearest = [finish(nearest_points(first, point, Distance.EUCLIDEAN, 1)).points[0] for point in range(1, 60)]
    assert classes[nearest].tolist() == classes[1:].tolist() and np.isnan(first[0]).all()

    before = set(psutil.Process().children())
    work = run_tsne(vectors[1:], vectors[1:, :2], ProjectionSettings(), print)
    next(work)
    (process,) = set(psutil.Process().children()) - before
    work.close()
    assert not process.is_running()


def test_vectors_far_from_the_origin_keep_their_components():
    near = np.random.default_rng(0).normal(size=(5000, 8)) * [9, 5, 2, 1, 1, 1, 1, 1]
    expected = finish(principal_components(near, 3))
    found = finish(principal_components((near + 10_000).astype(np.float32), 3))
    np.testing.assert_allclose(found.coordinates, expected.coordinates, atol=0.02)
    np.testing.assert_allclose(found.variance_ratios, expected.variance_ratios, atol=1e-4)
