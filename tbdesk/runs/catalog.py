"""What follows from a snapshot's runs alone, whatever the user has chosen."""

import copy
from operator import attrgetter

from tbdesk.model.colours import train_runs_by_validation
from tbdesk.model.growth import replaced_positions
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run, tags_of
from tbdesk.model.run_configs import differing_keys, run_configs, value_as_text
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.labels import short_labels

MAX_SHOWN_BY_DEFAULT = 50


class RunCatalog:
    """It is never changed once it is made, so any thread may read it."""

    def __init__(self, snapshot: Snapshot, earlier: "RunCatalog | None" = None) -> None:
        self.snapshot = snapshot
        self.outline = object()
        """The same object in a later catalog if the only change is that runs have grown."""
        self.all_runs = snapshot.runs
        self.by_key = {run.key: run for run in self.all_runs}
        self.configs = run_configs(self.all_runs)
        self.runs: list[Run] = []
        """All runs except the folders that `add_hparams` makes, which belong to their parent runs."""
        self.hparam_runs: dict[str, list[Run]] = {}
        for run in paced(self.all_runs):
            if owner := self.configs[run.key].owner:
                self.hparam_runs.setdefault(owner.key, []).append(run)
            else:
                self.runs.append(run)
        self.keys = frozenset(map(attrgetter("key"), self.runs))
        self.labels = self._short_labels()
        keys = {run.name: run.key for run in self.runs}
        self.partners = {keys[second]: keys[first] for second, first in train_runs_by_validation(keys).items()}
        """Maps a run's key to the key of the run whose colour it shares."""
        self.tags = tags_of(paced(self.all_runs))
        self.hparam_keys = frozenset().union(*(config.hparams for config in self.configs.values()))
        self.facts = frozenset().union(*(run.facts for run in self.runs if run.tracked))
        self.points = sum(map(attrgetter("points"), self.all_runs))
        self.older: frozenset[str] = self._older_runs(earlier)
        """The runs that are not shown by default."""

    def after(self, snapshot: Snapshot) -> "RunCatalog":
        """Returns the catalog of a later snapshot. If runs have only grown, that costs little more than those runs."""
        if snapshot.outline != self.snapshot.outline:
            return RunCatalog(snapshot, self)
        later = copy.copy(self)
        later.snapshot = snapshot
        all_runs = snapshot.runs
        if positions := replaced_positions(self.all_runs, all_runs):
            later._replace_runs(all_runs, [all_runs[position] for position in positions])
            later.older = later._older_runs(self)
        return later

    def _replace_runs(self, all_runs: list[Run], grown: list[Run]) -> None:
        self.points += sum(run.points - self.by_key[run.key].points for run in grown)
        self.all_runs = self.runs = all_runs
        self.by_key = self.by_key | {run.key: run for run in grown}
        if not self.hparam_runs:
            return
        self.runs = [run for run in all_runs if run.key in self.keys]
        self.configs, self.hparam_runs = dict(self.configs), dict(self.hparam_runs)
        for key in {(self.configs[run.key].owner or run).key for run in grown} & self.hparam_runs.keys():
            self.hparam_runs[key] = [self.by_key[run.key] for run in self.hparam_runs[key]]
            for run in self.hparam_runs[key]:
                self.configs[run.key] = self.configs[run.key]._replace(owner=self.by_key[key])

    def _older_runs(self, earlier: "RunCatalog | None") -> frozenset[str]:
        """The limit on shown runs applies only during a source's first load, so a run that appears later is shown."""
        earlier_sources = earlier.snapshot.sources if earlier else ()
        loaded = {source.path for source in earlier_sources if not (source.loading or source.cancelled)}
        new_sources = [source for source in self.snapshot.sources if source.path not in loaded]
        older = earlier.older if earlier else frozenset()
        if not new_sources and earlier and earlier.outline is self.outline:
            return older
        new_runs = [
            run for source in new_sources for run in source.datasets if isinstance(run, Run) and run.key in self.keys
        ]
        newest_first = [run.key for run in sorted(new_runs, key=attrgetter("last_time"), reverse=True)]
        return (older & self.keys).difference(newest_first).union(newest_first[MAX_SHOWN_BY_DEFAULT:])

    def _short_labels(self) -> dict[str, str]:
        """Returns short labels by run key. A bare number, such as a Hydra job's, gets a few hyperparameters added."""
        short = short_labels(tuple(run.label for run in self.runs))
        labels = {run.key: short[run.label] for run in self.runs if run.label in short}
        numbered = {key: self.configs[key] for key, label in labels.items() if label.rpartition("/")[2].isdigit()}
        keys = differing_keys(numbered)
        if len(keys) <= 3:
            for key, (hparams, *_) in paced(numbered.items()):
                labels[key] += "".join(
                    f" {name}={value_as_text(hparams[name])[:20]}" for name in keys if name in hparams
                )
        return labels
