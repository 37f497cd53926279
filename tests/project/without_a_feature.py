"""Uses the commands, the Python API and the window on logs of every kind. It runs in a child, on a copy of tbdesk."""

import contextlib
import io
import json
import sys
from pathlib import Path

import tbdesk
from tbdesk import cli
from tbdesk.app.application import start
from tbdesk.app.window import MainWindow
from tests.support.places import DATA

LOGS = [str(DATA / name) for name in ("torch_all", "hparams_sweep", "minddata/even", "jobs/unfinished")]
LOGS += [str(DATA / name) for name in ("tfdbg/full_tensor", "traces/torch-compute-bound", "printed/crashed", "layers")]


def main(out):
    start()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        statuses = [
            cli.run(["info", *LOGS, "--json"]),
            cli.run(["plot", *LOGS, "-o", str(out / "a.png"), "--size", "600x400"]),
        ]
    imported = sorted({name.split(".")[2] for name in sys.modules if name.startswith("tbdesk.features.")})
    from tests.support import touring  # It imports from every feature.

    window = MainWindow()
    window.show()
    window.open([str(DATA / "settings/workspace-version-1.tbdesk"), *LOGS])
    touring.load(window, LOGS[0])
    panels = [name for name, _ in touring.each_panel(window)]
    touring.save(window, window.workspaces.save_as, out / "saved.tbdesk")
    window.close()
    report = {
        "statuses": statuses,
        "info": [key for key, value in json.loads(printed.getvalue()).items() if value],
        "commands": list(cli.Program().commands),
        "panels": panels,
        "features imported": imported,
        "runs": len(tbdesk.load(*LOGS).runs),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
