"""A Dask cluster on loopback, and functions that change its workers."""

import os
import sys
from contextlib import ExitStack

import psutil
from distributed import LocalCluster

from tbdesk.storage import volumes
from tests.support.volumes import InterceptedDisk

_changes = ExitStack()


def local_cluster(workers, folder):
    """A scheduler always has a port for HTTP. Without a dashboard, it serves only its health there."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(folder),
        memory_limit=0,
    )


def die_once(event, part_of_path, token):
    """The worker that can remove the file `token` kills itself, at an audit event such as `open` on such a path."""

    def watch(name, arguments):
        if name == event and part_of_path in str(arguments[:2]) and os.path.exists(token):
            try:
                os.remove(token)
            except FileNotFoundError:
                return
            psutil.Process().kill()

    sys.addaudithook(watch)


def hide_folder(folder):
    def refuse(call, path):
        raise FileNotFoundError(2, "No such file or directory")

    _changes.enter_context(volumes.mount(folder, InterceptedDisk(refuse)))


def hide_module(name):
    _changes.callback(sys.modules.__setitem__, name, sys.modules[name])
    sys.modules[name] = None


def set_version(version):
    module = sys.modules["tbdesk"]
    _changes.callback(setattr, module, "__version__", module.__version__)
    module.__version__ = version


def undo_changes():
    _changes.close()
