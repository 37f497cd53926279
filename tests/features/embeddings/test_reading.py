"""Reading the projector's files, checkpoints, and files of vectors."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tbdesk
from tbdesk import cli
from tests.support.embeddings import as_tsv, clusters, write_listed, write_with_tensorboardx
from tests.support.places import DATA

IN_CHECKPOINTS = np.arange(60, dtype=np.float32).reshape(12, 5) ** 2 % 17 / 4
SMALL = "1.5\t2\n3\t4\n5\t6\n"


def vectors_of(logs, **choice):
    return np.stack(logs.embeddings(**choice).vector)


def messages(logs):
    return [problem.message for problem in logs.problems]


def listed(path, capsys):
    cli.run(["info", str(path), "--json"])
    return json.loads(capsys.readouterr().out)["embeddings"]


def test_what_tensorboardx_writes(tmp_path, capsys):
    logs = tbdesk.load(write_with_tensorboardx(tmp_path / "run", 30).parent)
    frame = logs.embeddings(step=100)
    assert list(frame) == ["run", "tag", "step", "point", "vector", "name", "class", "weight"]
    assert frame.drop(columns="vector").iloc[7].tolist() == ["run", "features", 100, 7, "dog 7", "dog", 0.7]
    assert np.array_equal(np.stack(frame.vector), clusters(30, spread=2)[0])
    assert (len(logs.embeddings()), len(logs.embeddings(tags="other")), logs.problems, logs.notes) == (90, 0, [], [])
    assert listed(tmp_path, capsys) == {"run/features": {"points": 30, "dimensions": 16}}


@pytest.mark.parametrize("kind", ["folder", "zip", "configuration"])
def test_what_pytorch_writes(tmp_path, kind):
    path = DATA / "torch_all"
    if kind == "zip":
        path = shutil.make_archive(tmp_path / "logs", "zip", path)
    logs = tbdesk.load(path / "projector_config.pbtxt" if kind == "configuration" else path)
    assert np.array_equal(vectors_of(logs), np.loadtxt(DATA / "torch_all/00002/emb/tensors.tsv"))
    assert logs.problems == []


def check_checkpoints(folder):
    logs = tbdesk.load(folder)
    assert np.array_equal(vectors_of(logs, tags="^embedding$", step=1), IN_CHECKPOINTS)
    assert np.array_equal(vectors_of(logs, tags="^embedding$", step=2), 2 * IN_CHECKPOINTS)
    assert np.array_equal(vectors_of(logs, tags="int32", step=2), IN_CHECKPOINTS // 1)
    for name in ("^bfloat16", "^float16", "float64"):
        assert np.array_equal(vectors_of(logs, tags=name, step=2), IN_CHECKPOINTS)
    frame = logs.embeddings(runs="graph")
    assert frame.drop(columns="vector").iloc[3].tolist() == ["graph", "words/weights", 500, 3, "word3", 3]
    assert np.array_equal(np.stack(frame.vector), IN_CHECKPOINTS) and logs.problems == []
    return logs


def test_checkpoints_that_were_moved_from_where_tensorflow_wrote_them():
    (note,) = check_checkpoints(DATA / "embeddings").notes
    assert note.endswith("/training/logs/graph/labels.tsv is not in the opened folder, so labels.tsv is read instead")


@pytest.mark.skipif("TBDESK_TENSORFLOW_PYTHON" not in os.environ, reason="needs TensorFlow; run `make test-all`")
def test_tensorflow_reads_and_writes_the_same_checkpoints(tmp_path):
    import tensorboard

    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/tensorboard").symlink_to(Path(tensorboard.__file__).parent)
    script = Path(__file__).with_name("write_with_tensorflow.py")
    command = [os.environ["TBDESK_TENSORFLOW_PYTHON"], script, tmp_path / "logs", "500"]  # The index has two blocks.
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "packages")}, check=True)
    assert check_checkpoints(tmp_path / "logs").notes == []


@pytest.mark.parametrize(
    ("suffix", "damage", "points", "message"),
    [
        ("data-00000-of-00001", lambda data: data[:-50], 9, "is cut off after 9 of its 12 points"),
        ("data-00000-of-00001", lambda data: data[:-1] + b"\x3e", 12, "fails its checksum"),
        ("data-00000-of-00001", None, 0, "needs model.ckpt-500.data-00000-of-00001, which is missing"),
        ("index", lambda data: data[:-1], 0, "is cut off"),
        ("index", lambda data: b"\1" + data[1:], 0, "the block at byte 0 fails its checksum"),
        ("index", None, 0, "no TensorFlow checkpoint"),
    ],
)
def test_a_damaged_checkpoint(tmp_path, suffix, damage, points, message):
    shutil.copytree(DATA / "embeddings/graph", tmp_path / "logs")
    path = tmp_path / f"logs/model.ckpt-500.{suffix}"
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    logs = tbdesk.load(tmp_path)
    assert len(logs.embeddings()) == points and message in messages(logs)[0]


def test_a_wrong_name_in_a_checkpoint_lists_the_right_ones(tmp_path):
    shutil.copytree(DATA / "embeddings/graph", tmp_path / "logs")
    (tmp_path / "logs/projector_config.pbtxt").write_text('embeddings { tensor_name: "w" }')
    assert messages(tbdesk.load(tmp_path)) == ["has no tensor “w”; those with two axes are: words/weights"]


@pytest.mark.parametrize("path", ["../../secret.tsv", "{root}/secret.tsv", "link.tsv", "up/secret.tsv", "..\\..\\s"])
def test_no_path_leads_outside_the_opened_folder(tmp_path, path):
    (tmp_path / "secret.tsv").write_text(SMALL)
    run = write_listed(tmp_path / "logs/run", SMALL)
    (run / "link.tsv").symlink_to(tmp_path / "secret.tsv")
    (run / "up").symlink_to(tmp_path)
    text = json.dumps(path.format(root=tmp_path))
    write_listed(run, SMALL, name="labelled", more=f"metadata_path: {text} sprite {{ image_path: {text} }}")
    with open(run / "projector_config.pbtxt", "a") as file:
        file.write(f"embeddings {{ tensor_path: {text} }}\nembeddings {{ tensor_name: 'w' }}\n")
        file.write(f"model_checkpoint_path: {json.dumps(str(DATA / 'embeddings/graph/model.ckpt-500'))}")
    logs = tbdesk.load(tmp_path / "logs")
    frame = logs.embeddings()
    assert set(frame.tag) == {"e", "labelled"} and "label" not in frame
    assert sum("leads outside the opened folder" in message for message in messages(logs)) == 4


def test_a_path_may_lead_elsewhere_in_the_opened_folder(tmp_path):
    (tmp_path / "shared.labels").write_text("a\nb\nc\n")
    write_listed(tmp_path / "run", SMALL, more='metadata_path: "../shared.labels"')
    assert tbdesk.load(tmp_path).embeddings().label.tolist() == ["a", "b", "c"]
    assert "label" not in tbdesk.load(tmp_path / "run").embeddings()


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ('a\n\n"c\n', {"label": ["a", "", '"c']}, ""),
        ("a\nb\u2028\nc\n\n\n", {"label": ["a", "b\u2028", "c"]}, ""),
        ("\ufeffw\tn\r\na\t007\r\nb\t2\r\nc\t3", {"w": ["a", "b", "c"], "n": ["007", "2", "3"]}, ""),
        ("Søren\nb\nc\n".encode("utf-16"), {"label": ["Søren", "b", "c"]}, ""),
        ("1.1\n1.10\n2\n", {"label": ["1.1", "1.10", "2"]}, ""),
        ("word\na\nb\nc\n", {"word": ["a", "b", "c"]}, ""),
        ("a\tx\nb\tx\nc\ty\n", {"column 1": ["a", "b", "c"], "column 2": ["x", "x", "y"]}, ""),
        ("step\tw\n1\ta\n2\tb\n3\tc\n", {"step (2)": [1, 2, 3], "w": ["a", "b", "c"]}, ""),
        ("a\nb\n", {"label": ["a", "b", ""]}, "has 2 labels for 3 points; the other points have none"),
        ("a\nb\nc\nd\n", {"label": ["a", "b", "c"]}, "has 4 labels for 3 points; the other labels are left out"),
        ("w\tv\na\nb\ty\nc\tz\n", {"w": ["a", "b", "c"], "v": ["", "y", "z"]}, "row 2 does not have 2 cells"),
        ('"w"\t"n"\n"a"\t1\n"b ""c"""\t2\n"d"\t3\n', {"w": ["a", 'b "c"', "d"], "n": [1, 2, 3]}, ""),
        ("w\tn\t\na\t1\t\nb\t2\t\nc\t3\t\n", {"w": ["a", "b", "c"], "n": [1, 2, 3]}, ""),
        ("w\tn\n\t\na\t1\n\t\nb\t2\nc\t3\n\t\n", {"w": ["a", "b", "c"], "n": [1, 2, 3]}, ""),
        ("# Words\nMarch\t\n\nw\tn\na\t1\nb\t2\nc\t3\n", {"w": ["a", "b", "c"], "n": [1, 2, 3]}, ""),
    ],
)
def test_labels(tmp_path, text, columns, message):
    logs = tbdesk.load(write_listed(tmp_path, SMALL, text))
    assert "".join(messages(logs)) == message
    assert logs.embeddings().iloc[:, 5:].fillna("").to_dict("list") == columns


@pytest.mark.parametrize(
    ("text", "firsts", "message"),
    [
        ("\ufeff1\t2\r\n\r\n3\t4\r\n5\t6", [1, 3, 5], ""),
        ("1\t2\t\n3\t4\t\n", [1, 3], ""),
        ("1,2\n3,4\n", [1, 3], ""),
        ("# Made by export.py\n# epoch 3\n1\t2\n3\t4\n", [1, 3], ""),
        ("# Made by export.py\n# d0\td1\n1\t2\n3\t4\n", [1, 3], ""),
        ("# d0 d1\n1 2\n3 4\n", [1, 3], ""),
        ("# 1 2\nthe 3 4\n", [1, 3], ""),
        ("1.0e+00 2\n3 4\n", [1, 3], ""),
        ("1\t2\n3\t4\n5", [1, 3], "line 3 is cut off, and was skipped"),
        ("1\t2\n3\tx\n5\t6\n", [1, np.nan, 5], "line 2 has “x”, which is not a number, so its point is left out"),
        ("1\t2\n3\n5\t6\n", [1, np.nan, 5], "line 2 has 1 value instead of 2, so its point is left out"),
        ("", [], "holds no vectors"),
        ("Title\n1\t2\n", [1], ""),
        ("Title\nText\n", [], "holds no vectors: it starts with “Title”, and not with numbers such as 0.5"),
        ("0\t" * 70_000 + "0\n", [], "has 70,001 dimensions; the limit is 65,536"),
    ],
    ids=range(15),
)
def test_vectors_in_text(tmp_path, text, firsts, message):
    logs = tbdesk.load(write_listed(tmp_path, text))
    assert "".join(messages(logs)) == message
    np.testing.assert_array_equal([vector[0] for vector in logs.embeddings().vector], firsts)


def test_raw_vectors_a_damaged_block_and_a_missing_sprite_sheet(tmp_path):
    vectors = clusters(10, 4)[0]
    write_listed(tmp_path, SMALL, name="broken", more="tensor_shape: x")
    sprite = 'sprite { image_path: "s.png" single_image_dim: [2, 2] }'
    write_listed(tmp_path, vectors.tobytes()[:-3], name="raw", more=f"tensor_shape: [10, 4] {sprite}")
    logs = tbdesk.load(tmp_path)
    assert np.array_equal(vectors_of(logs, tags="raw"), vectors[:9]) and len(logs.embeddings(tags="broken")) == 3
    damaged, *others = messages(logs)
    assert damaged.startswith("line 4 is damaged: Couldn't parse integer")
    assert others == ["the sprite sheet s.png is missing", "is cut off after 9 of its 10 points"]


def test_a_large_table_is_counted_and_new_steps_are_followed(tmp_path, capsys):
    logs = tbdesk.load(write_listed(tmp_path, "0.25\t0.5\t0.125\n" * 90_000))
    assert listed(tmp_path, capsys) == {"e": {"points": 90_000, "dimensions": 3}}
    write_listed(tmp_path, SMALL, name="e:00007")
    assert len(logs.reload().embeddings(step=7)) == 3


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    vectors=arrays(st.sampled_from(["<f2", "<f4", ">f8", "<i2"]), st.tuples(st.integers(1, 5), st.integers(2, 5))),
    order=st.sampled_from("CF"),
)
def test_any_matrix_is_read_as_it_was_written(tmp_path_factory, vectors, order):
    folder = tmp_path_factory.mktemp("matrix")
    np.save(folder / "a.npy", np.asarray(vectors, order=order))
    write_listed(folder / "listed", as_tsv(vectors.astype(float).tolist()))
    for path in (folder / "a.npy", folder / "listed"):
        np.testing.assert_array_equal(vectors_of(tbdesk.load(path)), vectors)


@pytest.mark.parametrize(
    ("name", "labels", "opened"),
    [
        ("x.npy", "labels.txt", ["x.npy"]),
        ("x.npy", "x.tsv", ["x.npy"]),
        ("x.npy", "x_labels.npy", ["x.npy"]),
        ("x.npy", "metadata.tsv", ["."]),
        ("x.tsv", "labels.csv", ["x.tsv"]),
        ("embeddings.npy", "embedding_labels.tsv", ["."]),
        ("vecs.tsv", "meta.tsv", ["."]),
        ("vecs.tsv", "meta.tsv", ["meta.tsv", "vecs.tsv"]),
    ],
)
def test_a_dropped_file_finds_its_labels(tmp_path, name, labels, opened):
    vectors, words = clusters(5)[0], ["a", "b", "c", "d", "é"]
    for path, values in ((tmp_path / name, vectors), (tmp_path / labels, np.array(words))):
        if path.suffix == ".npy":
            np.save(path, values)
        else:
            np.savetxt(path, values, "%s", "\t", encoding="utf-8")
    logs = tbdesk.load(*(tmp_path / path for path in opened))
    assert np.allclose(vectors_of(logs), vectors) and logs.embeddings().label.tolist() == words
    assert (logs.problems, logs.runs) == ([], [])


def test_labels_in_the_same_table_and_steps_in_names(tmp_path):
    for step in (1, 20):
        (tmp_path / f"emb_epoch{step}.tsv").write_text("word\td0\td1\tcount\na\t1\t2\t7\nb\t3\t4\t8\n")
    frame = tbdesk.load(tmp_path).embeddings()
    assert frame.drop(columns="vector").iloc[3].tolist() == [".", "emb", 20, 1, "b", 8]
    assert frame.vector[3].tolist() == [3, 4]


def test_metrics_and_data_sets_are_not_taken(tmp_path):
    (tmp_path / "embedding_loss.tsv").write_text("step\tloss1\tloss2\tloss3\n0\t1.5\t2\t3\n1\t1.2\t1\t3\n")
    (tmp_path / "vectors.tsv").write_text(as_tsv([step, *[0.5] * 9] for step in range(5)))
    for folder, names in {"many": [f"emb_{number}" for number in range(30)], "split": ["features", "labels"]}.items():
        (tmp_path / folder).mkdir()
        for name in names:
            np.save(tmp_path / folder / f"{name}.npy", np.ones((4, 4)))
    for path in (tmp_path, tmp_path / "embedding_loss.tsv"):
        logs = tbdesk.load(path)
        assert logs.embeddings().empty and "loss1" in set(logs.scalars().tag)
    assert len(tbdesk.load(tmp_path / "many/emb_3.npy").embeddings()) == 4


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.ones(3), "has the shape [3]"), (np.array([[{}]]), "Python objects"), (np.array([["a"]]), "not real numbers")],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    assert message in messages(tbdesk.load(tmp_path / "a.npy"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "Words of March, 2nd try\n\na,b\t0.5\t-1.25\nc\t2.5e-3\t4\n",
        "# saved\nWords\t\t\r\n\t\t\r\na,b\t0,5\t-1,25\r\nc\t2,5e-3\t4\r\n",
        "a,b;0,5;-1,25\nc;2,5e-3;4\n",
        '"a,b"\t"0.5"\t"−1.25"\r\n"c"\t"2.5e−3"\t"4"\r\n',
    ],
)
def test_vectors_may_have_titles_and_decimal_commas(tmp_path, text):
    (tmp_path / "vectors.tsv").write_bytes(text.encode())
    logs = tbdesk.load(tmp_path)
    frame = logs.embeddings()
    assert [list(vector) for vector in frame.vector] == [[0.5, -1.25], [0.0025, 4]]
    assert (list(frame.label), messages(logs)) == (["a,b", "c"], [])


def test_commas_that_may_separate_thousands_are_not_taken_for_decimal_commas(tmp_path):
    (tmp_path / "vectors.tsv").write_text("1,234\t0.5\t1\n5,678\t1.5\t2\n")
    assert list(tbdesk.load(tmp_path).embeddings().label) == ["1,234", "5,678"]


def test_a_line_that_is_taken_for_a_title_is_named(tmp_path, capsys):
    (tmp_path / "vectors.tsv").write_text("cat\t\t\n\ndog\t0.5\t1\nfox\t1.5\t2\n")
    cli.run(["info", str(tmp_path)])
    assert "its title was skipped: 1 line, starting with “cat”" in "".join(capsys.readouterr())
