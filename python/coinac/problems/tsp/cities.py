"""Resolving the cities in `start`, `end` and `fixed_edges`, which are indices or names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from coinac.problems.tsp.fixed_edges import Edge
from coinac.runtime.validation import validate_integer


class CityResolver:
    """Converts a reference to a city to its index. A string is a name, and an integer is an index."""

    def __init__(self, n: int, names: Sequence[str] | None, raw_names: Iterable[object]) -> None:
        """`raw_names` are the names before their conversion to strings. An integer among them is ambiguous."""
        self.n = n
        self.names = names or ()
        self._raw_names = raw_names

    def resolve_city(self, parameter: str, city: Any) -> int:
        """Return the index of `city`.

        Raises:
            ValueError: If it is out of range, is not exactly one city's name, or is another city's integer name.
        """
        if isinstance(city, str):
            indices = self._indices_by_name.get(city, [])
            if len(indices) != 1:
                raise ValueError(f"{parameter} must name exactly one city, but {city!r} names {len(indices)}")
            return indices[0]
        is_integer_name = isinstance(city, Integral) and city in self._integer_names
        if is_integer_name and int(city) not in self._indices_by_name.get(str(city), []):
            message = f"{parameter} is {city}, which is both an index and a name: write '{city}' for the city so named"
            if 0 <= int(city) < self.n:
                message += f", or {self.names[int(city)]!r} for the city at that index"
            raise ValueError(message)
        return validate_integer(parameter, city, 0, self.n - 1)

    def resolve_edge(self, edge: Any) -> Edge:
        if np.shape(edge) != (2,):
            raise ValueError(f"each of fixed_edges must be a pair of cities, got {edge!r}")
        tail, head = (self.resolve_city("a city in fixed_edges", city) for city in edge)
        if tail == head:
            raise ValueError(f"an edge in fixed_edges joins city {tail} to itself")
        return tail, head

    @cached_property
    def _indices_by_name(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, name in enumerate(self.names):
            indices[name].append(index)
        return indices

    @cached_property
    def _integer_names(self) -> set[Integral]:
        return {name for name in self._raw_names if isinstance(name, Integral) and str(name) in self._indices_by_name}
