"""Writes the table of `tbdesk export`: one file, a folder of Parquet files, or the statistics of groups."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, BinaryIO

from tbdesk.console import reading
from tbdesk.console.grouping import group_table_for, warn_of_left_out
from tbdesk.console.messages import Progress, explaining_failure_to_write, warn
from tbdesk.formats.parquet.partitions import run_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.runs.dataset import new_dataset
from tbdesk.runs.export import write_groups, write_table
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.storage.output import replacing
from tbdesk.tables import files
from tbdesk.workspace.runs import Grouping

if TYPE_CHECKING:
    from tbdesk.cluster.export import ClusterExport


def output_suffix(options: argparse.Namespace) -> str:
    if options.partition:
        return ".parquet"
    return ".csv" if options.output == "-" else files.suffix_of(options.output)


def export_scalars(
    snapshot: Snapshot, options: argparse.Namespace, grouping: Grouping, cluster: ClusterExport | None
) -> None:
    table = ScalarTable(snapshot.runs, options.runs, options.tags, options.all_points)
    if not table.size:
        raise reading.no_scalars(snapshot)
    if grouping:
        _write_groups(snapshot, options, grouping, cluster)
    elif options.partition:
        _write_dataset(table, options, cluster)
    else:
        _write_file(table, options, cluster)
    if table.left_out:
        warn(f"left out {counted(table.left_out, 'point')} that a restart replaced; --all-points keeps them")


def _write_file(table: ScalarTable, options: argparse.Namespace, cluster: ClusterExport | None) -> None:
    total = table.size
    with _writing(options.output) as show, _output_file(options.output) as file:
        if cluster:
            cluster.write_table(table, options.wide, output_suffix(options), file, show)
        else:
            write_table(table, options.wide, output_suffix(options), file, lambda done: show(done, total))


def _write_dataset(table: ScalarTable, options: argparse.Namespace, cluster: ClusterExport | None) -> None:
    total, tags = table.size, frozenset(table.tags)
    runs = [run.name for run in table.runs if not tags.isdisjoint(run.scalar_tags)]
    with _writing(options.output) as show, new_dataset(options.output, runs) as folders:
        if cluster:
            cluster.write_partitions(table, options.wide, folders, show)
        else:
            from tbdesk.runs.parquet import write_partitions

            write_partitions(table, options.wide, folders, lambda done: show(done, total))
    if shortened := sum(run_of(os.path.basename(folder)) != run for run, folder in folders.items()):
        names = counted(shortened, "run has a name", "runs have names")
        warn(f"{names} too long for a folder; programs other than tbdesk show such a name shortened")


def _write_groups(
    snapshot: Snapshot, options: argparse.Namespace, grouping: Grouping, cluster: ClusterExport | None
) -> None:
    table = group_table_for(snapshot.runs, grouping, options.runs, options.tags)
    with _writing(options.output) as show, _output_file(options.output) as file:
        if cluster:
            cluster.write_groups(
                table, options.tags.pattern if options.tags else "", output_suffix(options), file, show
            )
        else:
            write_groups(table, output_suffix(options), file, show)
    warn_of_left_out(table)


def _output_file(output: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if output == "-" else replacing(output)


@contextmanager
def _writing(output: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that shows the progress."""
    with explaining_failure_to_write(output), Progress("Writing") as bar:
        is_quiet = output == "-" and sys.stdout.isatty()
        yield (lambda done, total: None) if is_quiet else bar.show
