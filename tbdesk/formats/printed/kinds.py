"""Sorts the forms of lines into kinds, such as training and validation. Each kind has curves of its own."""

from tbdesk.formats.printed import words
from tbdesk.formats.printed.forms import BarStyle, LineForm

MAX_KINDS = 1000
"""Lines with a counter have this many, and so have the others. A long preamble then leaves room for the training."""
MAX_NAMES = 2000
_MAX_KINDS_PER_LABEL = 100


class LineKind:
    """Lines with the same label and counters, whose names are the same except that some lines have more."""

    def __init__(self, form: LineForm) -> None:
        self.label = form.label
        self.bar = form.bar
        self.counters = tuple(counter.name for counter in form.counters)
        self.epoch_name = form.epoch.name if form.epoch else ""
        self.names = dict.fromkeys(value.name for value in form.values)
        """In order of first appearance."""
        self._units: dict[str, str] = {}

    def add(self, form: LineForm) -> LineForm:
        """Returns the form with the names to use. A value in another unit than at first gets a name of its own."""
        values = []
        for value in form.values:
            if self._units.setdefault(value.name, value.unit) != value.unit and value.place >= 0:
                value = value._replace(name=f"{value.name} ({value.unit or 'no unit'})")
            self.names[value.name] = None
            values.append(value)
        return form._replace(values=tuple(values))

    def accepts(self, names: set[str]) -> bool:
        if not (shared := len(self.names.keys() & names)):
            return False
        is_mostly_shared = 3 * shared > 2 * max(len(names), len(self.names))
        if shared != min(len(names), len(self.names)) and not is_mostly_shared:
            return False
        # “val_loss” in place of “train_loss” makes another kind of line, however many names are shared.
        replaced = shared < min(len(names), len(self.names))
        if replaced and any(words.phase_in(name) for name in names ^ self.names.keys()):
            return False
        return len(self.names) + len(names) - shared <= MAX_NAMES

    @property
    def has_metric(self) -> bool:
        return any(map(words.is_metric, self.names))

    @property
    def is_evaluation(self) -> bool:
        phases = [words.phase_in(name) for name in self.names if words.is_metric(name)]
        return any(map(words.is_evaluation, self.label)) or (bool(phases) and all(map(words.is_evaluation, phases)))


class KindSorter:
    def __init__(self) -> None:
        self._kinds: dict[tuple[tuple[str, ...], tuple[str, ...], bool, BarStyle], list[LineKind]] = {}
        self._counts = {True: 0, False: 0}

    def sort(self, form: LineForm) -> tuple[LineKind | None, LineForm]:
        """The kind is None if the line has no values, or if there are too many kinds."""
        if not form.values:
            return None, form
        key = (form.label, tuple(counter.name for counter in form.counters), form.epoch is not None, form.bar)
        names = {value.name for value in form.values}
        kind = next((kind for kind in self._kinds.get(key, ()) if kind.accepts(names)), None)
        if kind is None:
            is_promising = bool(form.counters or form.epoch) or any(map(words.is_training_metric, names))
            if self._counts[is_promising] >= MAX_KINDS or len(self._kinds.get(key, ())) >= _MAX_KINDS_PER_LABEL:
                return None, form
            self._counts[is_promising] += 1
            kind = LineKind(form)
            self._kinds.setdefault(key, []).append(kind)
        return kind, kind.add(form)
