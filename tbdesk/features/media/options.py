"""The display options of the media panels."""

from dataclasses import dataclass
from enum import StrEnum


class HistogramMode(StrEnum):
    RIDGES = "ridges"
    HEAT_MAP = "heat-map"
    BANDS = "bands"


@dataclass(frozen=True)
class MediaOptions:
    histograms: HistogramMode = HistogramMode.RIDGES
    brightness: int = 0
    contrast: int = 0
    """Brightness and contrast both range from -100 to 100."""
    raw_text: bool = False

    def __post_init__(self) -> None:
        if max(abs(self.brightness), abs(self.contrast)) > 100:
            raise ValueError("brightness and contrast must be between -100 and 100")
