import json
import os

import pytest

from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.view import View, Workspace
from tests.support.places import DATA
from tests.support.systems import needs_names_as_bytes
from tests.support.workspaces import read_workspace, write_workspace

VERSION_1 = DATA / "settings" / "workspace-version-1.tbdesk"


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_version_1_is_read_and_written_without_loss(tmp_path):
    workspace = read_workspace(str(VERSION_1))
    assert workspace.sources == tuple(
        str(DATA / name) for name in ("hparams_sweep", "jobs/unfinished", "minddata/even")
    )
    assert workspace.view.runs.aliases == {str(DATA / "hparams_sweep" / "run-00"): "Baseline é"}
    again = tmp_path / "again.tbdesk"
    write_workspace(workspace, str(again))
    assert read_workspace(str(again)) == workspace
    assert contains(
        json.loads(again.read_text()),
        {**json.loads(VERSION_1.read_text()), "sources": json.loads(again.read_text())["sources"]},
    )


@pytest.mark.parametrize("change", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_encodings_and_line_ends_of_text_editors(tmp_path, change, encoding):
    path = tmp_path / "w.tbdesk"
    path.write_bytes(change(VERSION_1.read_text()).encode(encoding))
    assert read_workspace(str(path)).view.options["scalars"] == read_workspace(str(VERSION_1)).view.options["scalars"]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ('{"scalars": {"options": {"smoothing": 2}}}', "smoothing weight"),
        ('{"scalars": {"options": {"x": "moon"}}}', r"scalars\.options\.x"),
        ('{"scalars": {"sizes": {"a": {"columns": 0}}}}', "columns wide"),
        ('{"runs": {"colours": {"0:a": "red"}}}', "#1a2b3c"),
        ('{"runs": {"grouping": {"pattern": "("}}}', "not a valid regular expression"),
        ('{"panels": {"scalars": {"x": [0, 1e999]}}}', "out of range"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_name_the_cause(tmp_path, view, message):
    path = tmp_path / "w.tbdesk"
    path.write_text(f'{{"version": 1, "sources": [], "view": {view}}}')
    with pytest.raises(StoredFileError, match=message):
        read_workspace(str(path))


@needs_names_as_bytes
def test_a_source_name_that_is_not_utf_8(tmp_path):
    workspace = Workspace((str(tmp_path / os.fsdecode(b"caf\xe9")),), View())
    path = str(tmp_path / "w.tbdesk")
    write_workspace(workspace, path)
    assert read_workspace(path) == workspace
