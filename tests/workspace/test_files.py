import json
import os

import pytest

from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.view import View, Workspace
from tests.support.places import DATA
from tests.support.workspaces import read_workspace, write_workspace

FIRST = DATA / "settings" / "workspace-version-1.tbdesk"


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_version_1_opens_whole(tmp_path):
    workspace = read_workspace(str(FIRST))
    assert workspace.sources == tuple(
        str(DATA / name) for name in ("hparams_sweep", "jobs/unfinished", "minddata/even")
    )
    assert workspace.view.runs.aliases == {str(DATA / "hparams_sweep" / "run-00"): "Baseline é"}
    write_workspace(workspace, str(again := tmp_path / "again.tbdesk"))
    assert read_workspace(str(again)) == workspace
    assert holds(
        json.loads(again.read_text()),
        {**json.loads(FIRST.read_text()), "sources": json.loads(again.read_text())["sources"]},
    )


@pytest.mark.parametrize("change", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_as_editors_save_it(tmp_path, change, encoding):
    (path := tmp_path / "w.tbdesk").write_bytes(change(FIRST.read_text()).encode(encoding))
    assert read_workspace(str(path)).view.options["scalars"] == read_workspace(str(FIRST)).view.options["scalars"]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ('{"scalars": {"options": {"smoothing": 2}}}', "smoothing weight"),
        ('{"scalars": {"options": {"x": "moon"}}}', r"scalars\.options\.x"),
        ('{"scalars": {"sizes": {"a": {"columns": 0}}}}', "columns wide"),
        ('{"runs": {"colours": {"0:a": "red"}}}', "#1a2b3c"),
        ('{"runs": {"grouping": {"pattern": "("}}}', "no regular expression"),
        ('{"panels": {"scalars": {"x": [0, 1e999]}}}', "out of range"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_wrong_is_named(tmp_path, view, message):
    (path := tmp_path / "w.tbdesk").write_text(f'{{"version": 1, "sources": [], "view": {view}}}')
    with pytest.raises(StoredFileError, match=message):
        read_workspace(str(path))


def test_a_name_that_is_no_utf_8(tmp_path):
    workspace = Workspace((str(tmp_path / os.fsdecode(b"caf\xe9")),), View())
    write_workspace(workspace, path := str(tmp_path / "w.tbdesk"))
    assert read_workspace(path) == workspace
