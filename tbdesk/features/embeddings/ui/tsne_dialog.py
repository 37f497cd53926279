"""The settings of t-SNE."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from tbdesk.features.embeddings.options import MAX_SEED, PERPLEXITY_RANGE, ProjectionMethod, ProjectionSettings
from tbdesk.ui import widgets


class TsneDialog(QDialog):
    def __init__(self, parent: QWidget, settings: ProjectionSettings) -> None:
        super().__init__(parent)
        self.setWindowTitle("t-SNE Settings")
        self._settings = settings
        self.perplexity, self.seed = QDoubleSpinBox(decimals=1), QSpinBox(maximum=MAX_SEED)
        self.perplexity.setRange(*PERPLEXITY_RANGE)
        self.perplexity.setValue(settings.perplexity)
        self.perplexity.setAccessibleName("Perplexity")
        self.seed.setValue(settings.seed)
        self.seed.setAccessibleName("Seed")
        form = QFormLayout(self)
        form.addRow("&Perplexity", self.perplexity)
        form.addRow("", widgets.label("About how many neighbours each point keeps close", "muted"))
        form.addRow("&Seed", self.seed)
        form.addRow(widgets.dialog_buttons(self, "Run t-SNE"))

    @property
    def settings(self) -> ProjectionSettings:
        return replace(
            self._settings, method=ProjectionMethod.TSNE, perplexity=self.perplexity.value(), seed=self.seed.value()
        )
