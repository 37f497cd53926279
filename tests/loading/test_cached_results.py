"""A table, printed log or W&B log that was slow to read comes from the cache while it is unchanged."""

import os
import shutil
from pathlib import Path

import pytest

from tbdesk.features.printed.reader import PrintedReader
from tbdesk.features.trackers.wandb.reader import WandbReader
from tbdesk.formats.interface import Update
from tbdesk.formats.metrics.format import MetricsReader
from tbdesk.formats.printed.extras import printed_files
from tbdesk.loading import stored_updates
from tbdesk.loading.session import Session
from tbdesk.loading.timing import Timing
from tbdesk.model.answers import Answers
from tbdesk.model.chunks import points_of
from tbdesk.model.media import MediaPoint
from tbdesk.model.previews import MetricsChoice
from tbdesk.model.run import Kind
from tbdesk.series import spilled_arrays
from tbdesk.storage import cache
from tests.support import wire
from tests.support.places import DATA

TEXTS = {
    "metrics.csv": ("step,seed,epoch,loss,acc\n", lambda step: f"{step // 2},{step % 2},{step // 9},{1 / step},0.5\n"),
    "train.log": ("", lambda step: f"2024-03-01 09:{step // 60:02}:{step % 60:02} step {step} loss {1 / step:.5f}\n"),
}


class Opening:
    def __init__(self, path, answers=None, **arguments):
        self.cursor_reads = 0
        readers = [self._counting(MetricsReader), self._counting(PrintedReader), self._counting(WandbReader)]
        get_answers = lambda: answers or Answers()  # noqa: E731
        self.session = Session(readers, get_answers=get_answers, timing=Timing(worth_caching=0), **arguments)
        self.session.open([str(path)])
        self.result = self.everything()

    def _counting(self, reader_type):
        opening = self

        class CountingCursor:
            def __init__(self, cursor):
                self.cursor = cursor

            def read(self, task):
                opening.cursor_reads += 1
                return self.cursor.read(task)

        class CountingReader(reader_type):
            min_cached_size = 0

            def open(self, claim, get_answers):
                return CountingCursor(super().open(claim, get_answers))

        return CountingReader()

    def everything(self):
        snapshot = self.session.finish()
        runs = [
            (run.name, run.hparams, run.first_time, tag, [column.tolist() for column in points_of(block.chunks)])
            for run in snapshot.runs
            for segment in run.segments
            for tag, block in segment.scalars.items()
        ]
        files = [file for run in snapshot.runs for file in printed_files(run)]
        places = [(file.line_starts, places.block.values.tolist()) for file in files for places in file.places]
        assert runs
        return repr(
            ([run.name for run in snapshot.runs], runs, places, snapshot.problems, snapshot.notes, snapshot.previews)
        )


@pytest.fixture(params=TEXTS)
def log(request, tmp_path):
    header, line = TEXTS[request.param]
    path = tmp_path / request.param
    path.write_text(header + "".join(map(line, range(2, 300))) + "a,bad,line\n")
    assert Opening(path).cursor_reads
    return path


def test_an_unchanged_log_is_not_read_again(log):
    again, uncached = Opening(log), Opening(log, uses_cache=False)
    assert (again.result, again.cursor_reads) == (uncached.result, 0) and uncached.cursor_reads


def test_a_log_that_grows_after_it_came_from_the_cache(log):
    again = Opening(log)
    wire.append(log, TEXTS[log.name][1](400).encode())
    again.session.refresh()
    assert again.everything() == Opening(log, uses_cache=False).result != again.result


def test_a_rewrite_at_the_same_size_and_time_is_noticed(log):
    before, first = log.stat(), Opening(log).result
    log.write_text(log.read_text().replace("0.25", "0.75"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Opening(log).result == Opening(log, uses_cache=False).result != first


def test_other_answers_are_not_served_from_the_cache(log):
    answers = Answers(metrics=MetricsChoice(step="epoch"), pattern=r"loss (?P<cost>\S+)")
    assert Opening(log, answers).result == Opening(log, answers, uses_cache=False).result != Opening(log).result


def test_each_damaged_item_only_costs_a_reading(log):
    expected = Opening(log).result
    items = [path for path in Path(cache.folder()).rglob("*") if path.is_file()]
    assert len(items) == 2
    for item in items:
        item.write_bytes(wire.flipped(item.read_bytes(), item.stat().st_size - 5))
        again = Opening(log)
        assert again.result == expected and again.cursor_reads


def test_a_stored_update_can_call_nothing(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    stored_updates.save("log", "state", Update({"": Call()}))
    assert cache.size()
    assert stored_updates.load("log", "state") is None and not (tmp_path / "made").exists()


def test_a_log_from_the_cache_may_be_larger_than_memory(log):
    expected = Opening(log, uses_cache=False).result
    with spilled_arrays.using_limit(0):
        again = Opening(log)
    assert (again.result, again.cursor_reads) == (expected, 0)
    (segment,) = again.session.finish().runs[0].segments
    assert isinstance(segment.scalars["loss"].chunks[0].arrays[2], spilled_arrays.SpilledArray)


@pytest.mark.parametrize("case", ["wandb-0.21", "wandb-0.32", "wandb-sync-tensorboard"])
def test_a_finished_wandb_run_comes_from_the_cache_with_its_console(case, tmp_path):
    def everything(opening):
        runs = opening.session.finish().runs
        segments = [segment for run in runs for segment in run.segments]
        series = [(segment, key, block.size) for segment in segments for key, block in segment.series.items()]
        texts = [
            segment.media.text(MediaPoint(segment.path, 0, tag, 0, 0, 0.0, False))
            for segment, (tag, kind), _ in series
            if kind is Kind.TEXT
        ]
        return opening.result, [run.tracked for run in runs], [entry[1:] for entry in series], texts

    (file, *_) = sorted((DATA / "trackers" / case).rglob("*.wandb"))
    shutil.copy(file, tmp_path)
    first, again = Opening(tmp_path), Opening(tmp_path)
    assert everything(again) == everything(first)
    assert first.cursor_reads and not again.cursor_reads


def test_a_wandb_run_that_may_still_go_silent_is_not_cached(tmp_path):
    (file, *_) = sorted((DATA / "trackers/wandb-0.21").rglob("*.wandb"))
    (tmp_path / file.name).write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    assert Opening(tmp_path).cursor_reads and Opening(tmp_path).cursor_reads
