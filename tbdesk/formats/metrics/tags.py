"""Names the runs and the tags that the columns of a table give."""

from collections.abc import Sequence

from tbdesk.formats.metrics import names
from tbdesk.formats.metrics.numbers import is_whole, number_or_none
from tbdesk.formats.metrics.placing import Labels
from tbdesk.formats.metrics.plan import TablePlan, TableWriter
from tbdesk.model.run import HParams
from tbdesk.model.text import encodable_text

_MAX_LABEL_LENGTH = 200


class TagNamer:
    def __init__(self, plan: TablePlan, header: Sequence[str], is_json: bool) -> None:
        self._plan, self._is_json = plan, is_json
        self._roles = {plan.step, plan.clock, *plan.labels} - {""}
        self._first_phases: dict[str, str] = {}
        self._exported_runs = list(dict.fromkeys(name.rpartition(" - ")[0] for name in header[1:] if " - " in name))

    def has_role(self, name: str) -> bool:
        return name in self._roles

    def why_left_out(self, name: str) -> str:
        """Returns what a column holds if it is left out whatever its cells are, and otherwise ""."""
        writer = self._plan.writer
        if writer is TableWriter.RAY and (name in names.RAY_BOOKKEEPING or name.startswith("config/")):
            return "Ray’s own records"
        if writer is TableWriter.WANDB and name.endswith(("__MIN", "__MAX")):
            return "the range that W&B draws around a curve"
        return "no name" if names.is_unnamed(name) or not name else ""

    def run_of(self, labels: Labels) -> str:
        """A number needs its column's name to make sense, and `seed=1` also lets seeds be grouped."""
        words = []
        for name in self._plan.runs:
            if text := labels[name][:_MAX_LABEL_LENGTH]:
                is_bare = number_or_none(text) is None or len(text) >= 16
                words.append(text if is_bare else f"{encodable_text(name)}={text}")
        return ",".join(words)

    def hparams_of(self, labels: Labels) -> HParams:
        return {
            encodable_text(name): _setting(labels[name])
            for name in self._plan.runs
            if labels[name] and not names.is_run_name(name)
        }

    def places_of(self, name: str, labels: Labels, run: str) -> list[tuple[str, str]]:
        """Returns the run and the tag of a column's cells in rows with these labels, or several if runs share them."""
        plan = self._plan
        if plan.writer is TableWriter.WANDB:
            exported, _, tag = name.rpartition(" - ")
            return [(run, tag) for run in ([exported] if exported else self._exported_runs)]
        if name == plan.value and labels.get(plan.tag):
            tag = labels[plan.tag]
        elif plan.writer is TableWriter.RAY:
            tag = f"ray/tune/{name}"
        elif plan.writer is TableWriter.TRAINER:  # The tags of the Trainer's TensorBoard callback.
            tag = f"{name[:4]}/{name[5:]}" if name.startswith(("eval_", "test_")) else f"train/{name}"
        elif plan.tag and labels[plan.tag] and not self._is_json:
            tag = f"{labels[plan.tag]}/{name}"
        else:
            tag = name
        if plan.phase and (phase := labels[plan.phase]):
            # A column that only one phase fills keeps its plain name.
            is_shared = name in plan.shared or self._first_phases.setdefault(name, phase) != phase
            tag = f"{phase}/{tag}" if is_shared else tag
        if plan.prefix and labels[plan.prefix] not in ("", "."):
            tag = f"{labels[plan.prefix]}/{tag}"
        return [(run, encodable_text(tag))]


def _setting(text: str) -> str | float:
    number = number_or_none(text) if text[-1].isdigit() and len(text) < 16 else None
    if number is None:
        return text[:_MAX_LABEL_LENGTH]
    return int(number) if is_whole(number) else number
