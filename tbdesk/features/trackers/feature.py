"""The logs of experiment trackers. They become ordinary runs."""

from tbdesk.feature_spec import Feature, lazy_in

_lazy = lazy_in("tbdesk.features.trackers")

FEATURE = Feature(
    "trackers",
    readers=(
        _lazy("mlflow.reader:MlflowFolderReader"),
        _lazy("dvclive.reader:DvcliveReader"),
        _lazy("trackio.reader:TrackioInboxReader"),
        _lazy("databases.reader:TrackerDatabaseReader"),
    ),
)
