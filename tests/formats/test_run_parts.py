"""Parts of one run from different formats merge tag by tag."""

import tbdesk
from tbdesk.runs.curves import curves
from tests.support import wire
from tests.support.reading import only_run


def values(folder, **options):
    table = tbdesk.load(folder).scalars(**options)
    return {tag: rows.value.tolist() for tag, rows in table.groupby("tag")}


def test_a_table_adds_the_tags_that_the_event_files_lack(tmp_path):
    wire.write(tmp_path, wire.scalars(range(3), "loss"))
    (tmp_path / "metrics.csv").write_text("step,loss,accuracy\n0,9,0.5\n1,9,nan\n2,9,0.7\n3,9,0.8\n")
    assert str(values(tmp_path)) == str({"accuracy": [0.5, float("nan"), 0.7, 0.8], "loss": [0.0, 1.0, 2.0]})
    run = only_run(tmp_path)
    assert (run.points, run.non_finite) == (7, 1)
    note = "another file of the same run has “loss” too, and its values are the ones shown"
    assert tbdesk.load(tmp_path).notes == [f"{tmp_path / 'metrics.csv'}: {note}"]


def test_a_table_is_no_restart_of_the_event_files(tmp_path):
    """The table is denser, starts at a later step, and was written after the event file had ended."""
    wire.write(tmp_path, wire.scalars(range(10), "loss"))
    rows = "".join(f"{step},{wire.START + 1000 + step},{step}\n" for step in range(5, 50))
    (tmp_path / "metrics.csv").write_text("step,timestamp,accuracy\n" + rows)
    assert values(tmp_path) == {"accuracy": list(range(5, 50)), "loss": list(range(10))}
    run = only_run(tmp_path)
    for tag in ("loss", "accuracy"):
        (curve,) = curves(run, tag)
        assert (curve.name, curve.restarts, curve.abandoned) == ("", [], [])


def test_each_format_keeps_its_own_restarts(tmp_path):
    wire.write(tmp_path, wire.scalars(range(10), "loss"))
    steps = [*range(8), *range(4, 10)]
    (tmp_path / "metrics.csv").write_text(
        "step,accuracy\n" + "".join(f"{step},{row}\n" for row, step in enumerate(steps))
    )
    assert values(tmp_path) == {"accuracy": [0, 1, 2, 3, 8, 9, 10, 11, 12, 13], "loss": list(range(10))}
