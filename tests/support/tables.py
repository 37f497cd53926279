"""Writes small tables of metrics, and shows what is read from them."""

import json

import tbdesk


def written(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def csv_text(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def curves_of(logs):
    """Returns the points by `run:tag`, or by tag for the run `.`."""
    return {
        tag if run == "." else f"{run}:{tag}": list(zip(rows.step, rows.value, strict=True))
        for (run, tag), rows in logs.scalars().groupby(["run", "tag"], observed=True)
    }


def read_table(folder, text, name="log.csv", **options):
    """Returns the curves of a file that is opened by itself, and all its notes as one text."""
    logs = tbdesk.load(written(folder, name, text), **options)
    assert logs.problems == []
    return curves_of(logs), "\n".join(logs.notes)
