"""What the picture of an embedding shows: the points, their colours, and which of them stand out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.camera import SceneBounds, SceneSpace
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.features.embeddings.analysis.colouring import PointColours, automatic_columns, colours_by
from tbdesk.features.embeddings.analysis.neighbours import NearestPoints, nearest_points
from tbdesk.features.embeddings.analysis.tsne import usable_perplexity
from tbdesk.features.embeddings.formats.text_layout import is_number
from tbdesk.features.embeddings.options import EmbeddingOptions, ProjectionMethod
from tbdesk.features.embeddings.projecting import ProjectedStep, short_problem
from tbdesk.model.pacing import paced
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import capitalised, counted

NEIGHBOURS = 20
Indices = NDArray[np.intp]


class PointCloud(NamedTuple):
    source: ProjectedStep
    order: Indices
    """The points that can be drawn, from the back to the front."""
    places: NDArray[np.float32]
    """A row for each axis, and a column for each entry of `order`."""
    bounds: SceneBounds
    colours: PointColours
    label_column: str
    marked: Indices | None
    """The neighbours, the points in the lasso, or the search's matches. All other points fade."""
    faded_count: int
    """So many entries at the start of `order` are faded."""
    focus: int | None
    """The point whose neighbours are shown."""
    nearest: NearestPoints | None
    marking: str
    """Says what `marked` is."""
    warnings: tuple[str, ...]

    def name_of(self, point: int) -> str:
        labels = self.source.points.labels
        column = self.label_column or self.colours.column or next(iter(labels), "")
        return (labels[column][point] if column else "") or f"Point {point:,}"

    def subtitle(self, has_steps: bool) -> str:
        projection, (points, dimensions) = self.source.projection, self.source.points.vectors.shape
        parts = [f"Step {self.source.step.step:,}"] if has_steps or self.source.step.step else []
        parts.append(f"{counted(points, 'point')} of {counted(dimensions, 'dimension')}")
        if projection.settings.method is ProjectionMethod.PCA:
            parts.append(f"PCA explains {sum(projection.variance_ratios):.1%} of the variance")
        else:
            perplexity = usable_perplexity(projection.settings.perplexity, len(self.order))
            parts.append(f"t-SNE with perplexity {perplexity:.4g} and seed {projection.settings.seed}")
        return " · ".join(parts)


def point_cloud(
    source: ProjectedStep, options: EmbeddingOptions, lassoed: Indices | None = None
) -> Pausable[PointCloud]:
    """A chosen point comes before a lasso, and a lasso before a search."""
    (vectors, labels), coordinates = source.points, source.projection.layout.coordinates
    automatic = automatic_columns(labels)
    colour_column = options.colour_by if options.colour_by in ("", *labels) else automatic.colour
    label_column = (options.label_by if options.label_by in ("", *labels) else automatic.label) or ""
    colours = colours_by(labels, colour_column or "", len(vectors))
    yield
    warnings = _warnings(source)
    focus = options.point if options.point is not None and 0 <= options.point < len(vectors) else None
    marked, nearest, marking = None, None, ""
    if focus is not None:
        nearest = yield from nearest_points(vectors, focus, options.distance, NEIGHBOURS)
        marked, marking = np.concatenate([[focus], nearest.points]), counted(len(nearest.points), "nearest neighbour")
    elif lassoed is not None:
        marked = lassoed[lassoed < len(vectors)]
        marking = f"{counted(len(marked), 'point')} in the lasso"
    elif options.search.strip():
        marked = yield from _matching_points(source, options.search, label_column)
        marking = counted(len(marked), "match", "matches")
        warnings += filter(None, [refusal(options.search)])

    # Points that are sorted by class would otherwise hide the earlier classes.
    order = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(coordinates[:, 0])))
    bounds = SceneBounds.around(coordinates[order], SceneSpace.SOLID if coordinates.shape[1] == 3 else SceneSpace.PLANE)
    faded_count = 0
    if marked is not None:
        is_marked = np.zeros(len(vectors), bool)
        is_marked[marked] = True
        faded, front = order[~is_marked[order]], order[is_marked[order]]
        if focus is not None:
            front = marked[np.isfinite(coordinates[marked, 0])][::-1]
        order, faded_count = np.concatenate([faded, front]), len(faded)
    places = np.ascontiguousarray(coordinates[order].T, np.float32)
    return PointCloud(
        source, order, places, bounds, colours, label_column, marked, faded_count, focus, nearest, marking, (*warnings,)
    )


def _warnings(source: ProjectedStep) -> list[str]:
    warnings = [f"{source.tsne_failure}. The PCA is shown instead."] if source.tsne_failure else []
    warnings += [capitalised(message) for message in source.step.messages]
    warnings += map(short_problem, source.problems)
    if left_out := int(np.isnan(source.projection.layout.coordinates[:, 0]).sum()):
        warnings.append(f"Not shown: {counted(left_out, 'point')} with a NaN, an infinity or a damaged line")
    return warnings


def _matching_points(source: ProjectedStep, text: str, label_column: str) -> Pausable[Indices]:
    """Searches all columns of text. Labels that equal the text come first. `column:text` searches one column."""
    labels = source.points.labels
    name, colon, rest = text.partition(":")
    if colon and name.strip() in labels:
        columns, text = [labels[name.strip()]], rest
    else:
        columns = [column for name, column in labels.items() if name == label_column or not is_number(column[0])]
        columns = columns or list(labels.values())
    matches, wanted = matcher(text), text.strip().casefold()
    ranks = np.zeros(len(source.points.vectors), np.int8)
    for column in columns:
        rank_of: dict[str, int] = {}
        for label in paced(column):
            if label not in rank_of:
                rank_of[label] = 2 if label.casefold() == wanted else int(matches(label))
        ranks = np.maximum(ranks, np.fromiter((rank_of[label] for label in paced(column)), np.int8))
        yield
    return np.concatenate([np.flatnonzero(ranks == 2), np.flatnonzero(ranks == 1)])
