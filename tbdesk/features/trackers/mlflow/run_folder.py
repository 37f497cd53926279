"""Follows one run of MLflow's file store."""

import os
from collections.abc import Sequence

from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.metric_files import MetricFiles
from tbdesk.features.trackers.following.names import as_name, tag_of_file
from tbdesk.features.trackers.following.small_files import SmallFiles
from tbdesk.features.trackers.mlflow import meta_files, runs
from tbdesk.features.trackers.mlflow.metric_lines import MlflowMetricParser
from tbdesk.features.trackers.mlflow.reader import META_FILE
from tbdesk.features.trackers.mlflow.runs import Experiment, RunRecord
from tbdesk.formats.interface import ClaimedFile
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import HParams, RunPart
from tbdesk.model.tracking import TrackedRun


class IgnoredFolder:
    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        yield

    def close_files(self) -> None:
        pass


class RunFolder:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._meta = SmallFiles()
        self._settings = SmallFiles()
        self._metrics = MetricFiles(folder, lambda tag: MlflowMetricParser())
        self._record = RunRecord("")
        self._meta_error = ""
        self._hparams: HParams = {}
        self._hparams_messages: list[str] = []
        self._versions_parsed = (-1, -1)
        self._shown: tuple[object, ...] = ()
        self._last_time = 0.0

    def close_files(self) -> None:
        pass

    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        yield from self._meta.read_changes([file for file in files if file.name == META_FILE], results)
        if self._meta.version != self._versions_parsed[0]:
            self._parse_meta()
        # Nothing outside a run's folder is read if that folder is the one that was opened.
        experiment = Experiment() if results.is_source_folder else meta_files.experiment_above(self._folder)
        if self._record.is_deleted or experiment.is_deleted:
            if results.is_source_folder:
                results.notes.append(Note(self._folder, "this run was deleted in MLflow, so it is not shown"))
            results.keep_only(())
            self._shown = ()
            return
        settings = [file for file in files if file.name.startswith(("params/", "tags/"))]
        yield from self._settings.read_changes(settings, results)
        metrics = {tag_of_file(file.name, "metrics/"): file for file in files if file.name.startswith("metrics/")}
        yield from self._metrics.read_changes(metrics, results)
        if self._settings.version != self._versions_parsed[1]:
            self._hparams_messages = []
            self._hparams = runs.hparams_of(self._texts_below("params/"), self._hparams_messages)
        self._versions_parsed = self._meta.version, self._settings.version
        tracked = self._tracked_run(experiment, results)
        self._show(tracked, files, results)
        if self._meta_error:
            message = f"{self._meta_error}; the run's name and state may be missing"
            results.problems.append(Problem(os.path.join(self._folder, META_FILE), message))
        results.problems += [Problem(self._folder, f"hyperparameters: {text}") for text in self._hparams_messages]
        results.notes += self._metrics.images.notes
        runs.report_state(self._folder, tracked, self._last_time, results)

    def _parse_meta(self) -> None:
        fields, error = meta_files.top_fields(self._meta.texts.get(META_FILE, ""))
        self._record = meta_files.run_record(fields, self._folder)
        self._meta_error = error or ("" if "status" in fields else "it does not describe an MLflow run")

    def _texts_below(self, prefix: str) -> dict[str, str]:
        texts = self._settings.texts
        return {tag_of_file(name, prefix): texts[name] for name in sorted(texts) if name.startswith(prefix)}

    def _tracked_run(self, experiment: Experiment, results: ReadResults) -> TrackedRun:
        tags = {key: as_name(text.strip()) for key, text in self._texts_below("tags/").items()}
        parent = tags.get(runs.PARENT_TAG, "")
        if parent and not results.is_source_folder:
            parent = meta_files.sibling_name(self._folder, parent)
        return runs.tracked_run(self._record, tags, experiment, parent)

    def _show(self, tracked: TrackedRun, files: Sequence[ClaimedFile], results: ReadResults) -> None:
        paths = [file.name.removeprefix("artifacts/") for file in files if file.name.startswith("artifacts/")]
        self._metrics.set_images(paths, runs.artifact_images(self._folder, "artifacts/", paths))
        shown = tracked, self._settings.version, self._metrics.version
        if shown != self._shown:
            self._shown = shown
            segment = self._metrics.whole_segment(self._hparams)
            self._last_time = segment.last_time
            results.put("", RunPart(runs.FORMAT, (segment,), tracked=tracked))
