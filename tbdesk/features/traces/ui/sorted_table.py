"""The base class of the tables of spans, ranks and changes."""

from collections.abc import Callable, Collection, Sequence

from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel


class SortedTable(ArrayTable):
    """A click on a heading sorts by that column. A subclass provides `fill`, which sorts and calls `show_cells`."""

    fill: Callable[[], None]

    def __init__(
        self, name: str, titles: Sequence[str], sort_column: int | None, name_columns: Collection[int] = (0,)
    ) -> None:
        """Names are sorted upwards and aligned left. The other columns are numbers, with the largest first."""
        model = TextsModel(None)
        super().__init__(name, model)
        model.setParent(self)
        self.sort_column = sort_column
        self._texts, self._titles, self._name_columns = model, titles, name_columns
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self._sort_by)

    def show_cells(self, row_count: int, text: Callable[[int, int], str]) -> None:
        headers = []
        for column, title in enumerate(self._titles):
            arrow, alignment = (" ↑", LEFT) if column in self._name_columns else (" ↓", RIGHT)
            headers.append((title + arrow if column == self.sort_column else title, alignment))
        self._texts.show(row_count, headers, text)
        self.fit_columns()

    def _sort_by(self, column: int) -> None:
        self.sort_column = column
        self.fill()
