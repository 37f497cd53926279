"""When the Hyperparameters panel has data."""

from tbdesk.model.snapshot import Snapshot


def has_sweep(snapshot: Snapshot) -> bool:
    all_hparams = (run.hparams for run in snapshot.runs if run.hparams)
    first = next(all_hparams, None)
    return any(hparams != first for hparams in all_hparams)
