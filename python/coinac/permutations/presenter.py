"""The text, JSON and figures of permutations."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from coinac.core.presenter import MAX_PRINTED_SOLUTIONS, GridComparison, MapComparison, MapLayout, Presenter
from coinac.runtime.types import Array, Floats, Ints

if TYPE_CHECKING:
    from coinac.permutations.base import OrderingProblem

MAX_PRINTED_ITEMS = 1_000  # over all solutions


class RouteMap(NamedTuple):
    """One solution on a map.

    Attributes:
        layout: The axes, and the coordinates of the items that are drawn as points.
        item_labels: The text beside each point. By default its index.
        paths: The (x, y) points along each route.
        path_labels: The legend entry of each route, or None for a single unlabelled tour.
        start: The point at which the routes start, if they share one.
        start_label: Its legend entry.
        title: The title of the axes, if there is one.
    """

    layout: MapLayout
    item_labels: Sequence[str] | None
    paths: list[Floats]
    path_labels: list[str] | None
    start: Floats | None
    start_label: str
    title: str | None


class PermutationPresenter(Presenter):
    """Presents a permutation as its items' names, in order.

    Attributes:
        position_label: What an index into a solution stands for.
    """

    problem: OrderingProblem
    position_label = "position"

    def get_default_print_count(self) -> int:
        return min(MAX_PRINTED_SOLUTIONS, MAX_PRINTED_ITEMS // self.problem.n)

    def format_solution(self, solution: Ints) -> str:
        [items] = self.convert_to_json([solution])
        separator = " " if isinstance(items[0], int) else " > "
        return separator.join(map(str, items))

    def convert_to_json(self, solutions: Any) -> list[Any]:
        ids = convert_names_to_ids(self.get_item_labels())
        return [ids[solution].tolist() for solution in solutions]

    def count_item_columns(self) -> int:
        return self.problem.n

    def compare_solutions(self, batch: Any) -> GridComparison | MapComparison:
        labels = np.array(self.get_item_labels(), dtype=object)
        return GridComparison(self.position_label, self.compute_changes(batch), labels[batch])

    def get_item_labels(self) -> Sequence[str]:
        """Return each item's name, or else its index."""
        return self.problem.names or [str(item) for item in range(self.problem.n)]

    def compute_changes(self, batch: Ints) -> Array:
        """Return, for each position of each solution, how much it differs from the first solution, in [0, 1]."""
        if self.problem.space.cyclic:
            return find_new_edges(np.roll(batch, 1, axis=1), batch)
        is_changed: Array = batch != batch[0]
        return is_changed

    def compute_map_layout(self) -> MapLayout:
        """Return where each item is drawn on a map of tours."""
        return compute_circular_layout(self.problem.n, "items")

    def build_route_map(self, solution: Any) -> RouteMap:
        """Return the map of a user's `solution`. A user-defined objective may be expensive, so there is no title."""
        [order] = self.problem.space.validate_batch([solution])
        layout = self.compute_map_layout()
        path = self.trace_path(layout, order)
        return RouteMap(
            layout, self.problem.names, [path], path_labels=None, start=path[0], start_label="start", title=None
        )

    def trace_path(self, layout: MapLayout, order: Ints) -> Floats:
        """Return the points along `order`, and its first point again if the problem is cyclic."""
        path: Floats = layout.coordinates[np.append(order, order[0]) if self.problem.space.cyclic else order]
        return path


def convert_names_to_ids(names: Iterable[str]) -> Array:
    """Return an object array of the names: integers if all are plain decimal integers, and otherwise strings."""
    texts = list(names)
    is_numeric = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", text) for text in texts)
    return np.array([*map(int, texts)] if is_numeric else texts, dtype=object)


def find_new_edges(predecessors: Ints, items: Ints) -> Array:
    """Return whether each (predecessor, item) pair is absent from the first row."""
    edge_codes = predecessors * (items.shape[1] + 1) + items
    return ~np.isin(edge_codes, edge_codes[0])


def compute_circular_layout(item_count: int, plural_noun: str) -> MapLayout:
    """Return a layout with the items spaced evenly on a circle, clockwise from the top."""
    angles = 2 * np.pi * np.arange(item_count) / item_count
    coordinates = np.column_stack([np.sin(angles), np.cos(angles)])
    return MapLayout(coordinates, f"{plural_noun} on a circle, in their order", "not to scale")
