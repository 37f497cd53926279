import io

from tbdesk.storage import volumes
from tbdesk.storage.local import LocalVolume
from tbdesk.storage.window import FileWindow


class Recording(LocalVolume):
    def __init__(self):
        self.paths = []

    def real_path(self, path):
        self.paths.append(path)
        return super().real_path(path)


def test_a_mount_serves_its_own_paths_until_it_ends(tmp_path):
    outer, inner = Recording(), Recording()
    paths = [str(tmp_path / name) for name in ("a", "a/b", "ab")]
    with volumes.mount(tmp_path.anchor, outer), volumes.mount(tmp_path / "a", inner):
        for path in paths:
            volumes.real_path(path)
        assert volumes.is_on_disk(paths[0])
    volumes.real_path(paths[0])
    assert (inner.paths, outer.paths) == (paths[:2], paths[2:])


def test_a_file_may_set_how_much_is_read_at_once():
    class SmallReads(io.BytesIO):
        chunk_size = 10

    assert len(FileWindow(io.BytesIO(bytes(100)), 100).view(0, 1)) == 100
    assert len(FileWindow(SmallReads(bytes(100)), 100).view(0, 1)) == 10
    assert len(FileWindow(SmallReads(bytes(100)), 100, 20).view(0, 1)) == 20
