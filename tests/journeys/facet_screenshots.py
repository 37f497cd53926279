"""The pictures of facets in the manual's page on groups."""

import time
from pathlib import Path

from tbdesk import cli
from tests.support.rl_sweep import write_rl_sweep


def take_facets(screen, scratch, images, workspace):
    folder = write_rl_sweep(Path(scratch, "rl"), points=200)
    grouping = {"all_but_seed": True, "centre": "iqm", "band": "ci95", "ends_at_shortest": True}
    runs = {"grouping": grouping | {"facets": {"keys": ["env"]}}}
    view = {"runs": runs, "panels": {"scalars": {"collapsed": ["train/loss"]}}}
    screen.drop(workspace(Path(scratch, "rl.tbdesk"), folder, view))
    time.sleep(6)
    box = screen.window_box()
    screen.point(box[0] + 720, box[1] + 380)
    time.sleep(1)
    screen.screen().crop(box).save(images / "facets.png", optimize=True)
    screen.do("key", "ctrl+w")
    flags = "--tags return --group-seeds --facet-by env --centre iqm --end-at-shortest --y-label Return --preset page"
    assert cli.run(["plot", str(folder), *flags.split(), "--dpi", "200", "-o", str(images / "facets-page.png")]) == 0
