from tests.support.reading import snapshot_of

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    main()\n'


def steps_text(steps):
    return "".join(f"step {step} loss {step}.5\n" for step in steps)


def written(folder, text, name="train.log"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def curves_in(segments):
    curves = {}
    for segment in segments:
        for tag, block in segment.scalars.items():
            curves.setdefault(tag, []).extend(zip(block.steps.tolist(), block.values.tolist(), strict=True))
    return curves


def read(folder, text, name="train.log"):
    """Returns the only run of a folder with this log, and the notes as one text."""
    snapshot = snapshot_of(written(folder, text, name).parent)
    (run,) = snapshot.runs
    assert not snapshot.problems
    return run, "\n".join(note.message for note in snapshot.notes)
