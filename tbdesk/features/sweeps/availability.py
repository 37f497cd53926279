"""When the Hyperparameters and Results panels have data."""

from tbdesk.model.snapshot import Snapshot


def has_sweep(snapshot: Snapshot) -> bool:
    all_hparams = (run.hparams for run in snapshot.runs if run.hparams)
    first = next(all_hparams, None)
    return any(hparams != first for hparams in all_hparams)


def has_results(snapshot: Snapshot) -> bool:
    """A table compares runs, so two of them must share a scalar."""
    seen: set[str] = set()
    for run in snapshot.runs:
        if not seen.isdisjoint(run.scalar_tags):
            return True
        seen.update(run.scalar_tags)
    return False
