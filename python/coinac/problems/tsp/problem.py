"""The travelling salesman problem."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from coinac._kernels.distances import Distances, Metric
from coinac.core.archive.best import BestArchive
from coinac.core.diversification import DiversificationStrategy
from coinac.core.proof import Prover
from coinac.core.space import validate_names
from coinac.core.tolerance import ULP, Tolerance, estimate_spread, get_epsilon
from coinac.core.types import Value
from coinac.permutations.coin.limits import MAX_EXHAUSTIVE_ITEMS
from coinac.permutations.components import ParentGenerator, SolutionMerger
from coinac.permutations.local_search import LocalSearch
from coinac.problems.base import BuiltInProblem
from coinac.problems.labels import align_rows
from coinac.problems.tsp.cities import CityResolver
from coinac.problems.tsp.distances import METRICS, SPHERICAL_METRICS, convert_coordinates, tabulate_distances
from coinac.problems.tsp.feasibility import find_infeasibility_reason
from coinac.problems.tsp.fixed_edges import FixedEdges
from coinac.problems.tsp.frames import align_matrices, list_raw_labels, select_coordinates
from coinac.problems.tsp.space import TourSpace
from coinac.problems.tsp.weights import EdgeWeights
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Array, Floats, Ints
from coinac.runtime.validation import (
    reject_invalid_entries,
    validate_array,
    validate_bool,
    validate_choice,
    validate_integer,
    validate_sum_range,
)
lazy from coinac.problems.tsp.diversification import TourDiversification
lazy from coinac.problems.tsp.edge_assembly import EdgeAssemblySearch
lazy from coinac.problems.tsp.local_search import IteratedLocalSearch
lazy from coinac.problems.tsp.merging import TourMerger
lazy from coinac.problems.tsp.presenter import TourPresenter
lazy from coinac.problems.tsp.prover import TourProver

MAX_CITIES = 100_000
MAX_MATRIX_CITIES = 10_000
MAX_TABULATED_CITIES = 1200  # beyond this, computing a distance is faster than fetching it from memory
MAX_COORDINATE = 1e100
MAX_DEGREES = (90, 360)  # of a latitude and of a longitude
MAX_SPHERICAL_DISTANCE = 20_100  # in km: just over half of the Earth's circumference
KILOMETRES_PER_DEGREE = 111.2
SAMPLED_EDGES_PER_CITY = 8  # for the tolerance
MIN_OBJECTIVE_WEIGHT = 1e-300  # avoids 0 × inf for a forbidden edge
MAX_CITIES_WITHOUT_DIVERSIFICATION = 3


class TSP(BuiltInProblem):
    """The travelling salesman problem: the shortest tours through n cities.

    >>> from coinac import TSP, solve
    >>> solve(TSP([[0, 1, 10], [10, 0, 1], [1, 10, 0]])).value
    3

    Args:
        matrix: `matrix[a, b]` is the distance from a to b. `inf` forbids an edge, as does a number such as 1e30
            among ordinary ones. The diagonal is ignored. A (k, n, n) stack defines k objectives. Data frames are
            aligned by their labels.
        closed: False for a path, which does not return to its first city.
        start, end: The first and last city of a path, by index or by name. A closed tour is shown from `start`.
        fixed_edges: Pairs of cities that every tour must join; in that direction, if distances are directed.
        names: The cities' names, for files and plots.
        points: The cities' coordinates, for plots only.

    Raises:
        TypeError: If `matrix` or `points` is not numeric.
        ValueError: If an argument has an invalid shape or value, if no tour contains all of `fixed_edges`, or if a
            city is specified by an integer that is also another city's integer name.
    """

    metric: str | None = None
    points: Floats | None = None
    _is_ordinary: Array | None = None  # the edges that are neither forbidden nor big-M, or None if all are

    def __init__(
        self,
        matrix: Any,
        *,
        closed: bool = True,
        start: int | str | None = None,
        end: int | str | None = None,
        fixed_edges: Iterable[Any] = (),
        names: Iterable[object] | None = None,
        points: Any = None,
    ) -> None:
        name_list = None if names is None else list(names)
        raw_names = list_raw_labels(matrix) if name_list is None else name_list
        matrix, labels = align_matrices(matrix, name_list)
        points, names = align_rows(points, labels if name_list is None else name_list)
        matrices = _validate_matrices(matrix)
        n = matrices.shape[-1]
        symmetric = all((layer == layer.T).all() for layer in matrices)
        layers = [EdgeWeights.from_matrix(layer) for layer in matrices]
        self._max_edge_length = max(layer.max_search_magnitude for layer in layers)
        if masks := [layer.is_ordinary for layer in layers if layer.is_ordinary is not None]:
            self._is_ordinary = np.logical_and.reduce(masks)
        max_length = n * max(layer.max_magnitude for layer in layers)
        self.is_integral = min(validate_sum_range("the distances", layer.matrix, max_length) for layer in layers)

        city_names = validate_names(names, n)
        self._configure_route(CityResolver(n, city_names, raw_names), closed, start, end, fixed_edges, symmetric)
        self._configure_distances(Metric.MATRIX, [layer.matrix for layer in layers], symmetric, city_names)
        self._input_tables = list(matrices)
        self._search_distances = [self.distances[0].with_matrix(layer.search_matrix) for layer in layers]
        if not self.is_integral:
            spread = max(estimate_spread(layer.search_matrix) for layer in layers)
            tolerance = Tolerance.from_data(n, spread, float(matrices.min()))
            self.tolerance = tolerance.widen_for_data(get_epsilon(matrix), n, layers[0].search_matrix)
        if points is not None:
            self.points = _validate_points(points)
            if len(self.points) != n:
                raise ValueError(f"there are {len(self.points)} points for {n} cities")

    @classmethod
    def from_points(
        cls,
        xy: Any,
        metric: str | None = None,
        *,
        closed: bool = True,
        start: int | str | None = None,
        end: int | str | None = None,
        fixed_edges: Iterable[Any] = (),
        names: Iterable[object] | None = None,
    ) -> Self:
        """Create a problem from the cities' coordinates.

        >>> from coinac import TSP
        >>> TSP.from_points([(0, 0), (3, 0), (3, 4)])([0, 1, 2])
        12.0

        Args:
            xy: Two or three coordinates for each city. A data frame's columns are selected by their labels: latitude
                and longitude, or else x, y and z, or else all but id columns.
            metric: A TSPLIB edge weight type such as "EUC_2D", or "GREAT_CIRCLE" for kilometres between (latitude,
                longitude) pairs in decimal degrees. The default is unrounded Euclidean distance, or "GREAT_CIRCLE"
                for columns that are labelled as latitude and longitude.
            closed, start, end, fixed_edges, names: As for `TSP`.

        Returns:
            The problem, whose `points` are the coordinates.

        Raises:
            TypeError: If `xy` is not numeric.
            ValueError: If `metric` is unknown, if the coordinates are invalid for it, or as for `TSP`.
        """
        self = cls.__new__(cls)
        if metric is not None:
            metric = validate_choice("metric", metric.upper() if isinstance(metric, str) else metric, METRICS)
        raw_names = names if names is None or hasattr(names, "iloc") else list(names)  # a series has labels to align
        xy, names = align_rows(xy, raw_names)
        xy, self.metric = select_coordinates(xy, metric)
        self.points = _validate_points(xy, self.metric)
        n = len(self.points)
        kernel_metric, coordinates = convert_coordinates(self.points, self.metric)
        is_spherical = self.metric in SPHERICAL_METRICS
        self._max_edge_length = MAX_SPHERICAL_DISTANCE if is_spherical else np.ptp(coordinates, axis=0).sum() + 1
        self.is_integral = kernel_metric not in (Metric.EUCLIDEAN, Metric.GREAT_CIRCLE)
        example_distance = np.array(1 if self.is_integral else 0.5)
        validate_sum_range("the distances", example_distance, n * self._max_edge_length)

        city_names = validate_names(names, n)
        resolver = CityResolver(n, city_names, () if raw_names is None else raw_names)
        self._configure_route(resolver, closed, start, end, fixed_edges, symmetric=True)
        self._configure_distances(kernel_metric, [coordinates], symmetric=True, names=city_names)
        self._input_tables = [coordinates]
        self._search_distances = self.distances
        if not self.is_integral:
            self.tolerance = self._estimate_point_tolerance(self.points, get_epsilon(xy))
        return self

    @property
    def matrix(self) -> Floats:
        """A copy of all the distances: (n, n), or (k, n, n) for k objectives."""
        validate_integer("the number of cities in a matrix", self.n, 1, MAX_MATRIX_CITIES)
        matrices = np.array([tabulate_distances(layer, ThreadPool(1)).data for layer in self.distances])
        return matrices[0] if self.objective_count == 1 else matrices

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label.replace("value", "length") for label in super().labels)

    def compute_values(self, batch: Any, thread_pool: ThreadPool) -> list[Value]:
        # Real lengths are summed in canonical order, so that all forms of a tour have the same rounding.
        tours = batch if self.is_integral else self.space.decode_solutions(batch)
        lengths = np.empty((len(self.distances), len(tours)))

        def compute_lengths(start: int, stop: int) -> None:
            for distances, objective_lengths in zip(self.distances, lengths, strict=True):
                distances.compute_tour_lengths(tours[start:stop], objective_lengths[start:stop])

        seconds_per_edge = 1e-9 if self.n <= MAX_TABULATED_CITIES else 1e-8
        thread_pool.run_chunks(compute_lengths, len(tours), lengths.size * self.n * seconds_per_edge)
        return self._convert_sums(lengths[0] if self.objective_count == 1 else lengths.T)

    def create_local_search(self, weights: Floats, thread_pool: ThreadPool) -> LocalSearch:
        distances = self._search_distances[0]
        is_single_objective = self.objective_count == 1
        if not is_single_objective:
            weighted_layers = zip(weights + MIN_OBJECTIVE_WEIGHT, self._search_distances, strict=True)
            distances = distances.with_matrix(np.asarray(sum(weight * layer.data for weight, layer in weighted_layers)))
        return IteratedLocalSearch(
            distances,
            self._max_edge_length * weights.sum(),
            self._is_ordinary,
            thread_pool,
            is_integral=is_single_objective and self.is_integral,
            is_reused=is_single_objective,
        )

    def create_penalised_search(self, tours: Ints, penalties: Floats, thread_pool: ThreadPool) -> LocalSearch:
        """Return a local search in which each edge of `tours[i]` is longer by `penalties[i]`."""
        distances = self._search_distances[0]
        matrix = tabulate_distances(distances, thread_pool).data.copy()
        for tour, penalty in zip(tours, penalties, strict=True):
            tails = tour if self.closed else tour[:-1]
            heads = np.roll(tour, -1) if self.closed else tour[1:]
            matrix[tails, heads] += penalty
            if distances.symmetric:
                matrix[heads, tails] += penalty
        return IteratedLocalSearch(
            distances.with_matrix(matrix),
            self._max_edge_length + penalties.sum(),
            self._is_ordinary,
            thread_pool,
            is_integral=False,
            is_reused=False,
        )

    def create_parent_generator(
        self, local_search: LocalSearch, archive: BestArchive, thread_pool: ThreadPool, *, is_guided: bool
    ) -> ParentGenerator | None:
        assert isinstance(local_search, IteratedLocalSearch)
        if not local_search.uses_edge_assembly:
            return None
        return EdgeAssemblySearch(self, local_search, archive, thread_pool, is_guided=is_guided)

    def create_solution_merger(self, archive: BestArchive, thread_pool: ThreadPool) -> SolutionMerger:
        return TourMerger(self, self.distances[0], archive, thread_pool)

    def get_tour_distances(self) -> Distances | None:
        return self.distances[0] if self.closed and not self.fixed_edges else None

    def find_infeasibility_reason(self) -> str | None:
        if self._is_ordinary is None:
            return None
        is_allowed = np.logical_and.reduce([layer.data < np.inf for layer in self.distances])
        return find_infeasibility_reason(is_allowed, self.distances[0], self.names or range(self.n))

    def create_prover(self) -> Prover | None:
        return TourProver(self) if self.objective_count == 1 and self.n > MAX_EXHAUSTIVE_ITEMS else None

    def get_diversification_type(self) -> type[DiversificationStrategy] | None:
        super().get_diversification_type()  # raises if there are too many cities
        return TourDiversification if self.n > MAX_CITIES_WITHOUT_DIVERSIFICATION else None

    def create_presenter(self) -> TourPresenter:
        return TourPresenter(self)

    def get_fingerprint_parts(self) -> list[Any]:
        route = [self.start, self.end, self._fixed_edges.neighbours]
        return [*super().get_fingerprint_parts(), self._kernel_metric.name, *route, *self._input_tables]

    def _configure_route(
        self,
        resolver: CityResolver,
        closed: bool,
        start: int | str | None,
        end: int | str | None,
        fixed_edges: Iterable[Any],
        symmetric: bool,
    ) -> None:
        self.closed = validate_bool("closed", closed)
        self.start = None if start is None else resolver.resolve_city("start", start)
        self.end = None if end is None else resolver.resolve_city("end", end)
        if closed and end is not None:
            raise ValueError(f"end={end!r} requires closed=False, because a closed tour has no end")
        if end is not None and self.start == self.end and resolver.n > 1:
            raise ValueError(f"start and end must differ, but both are {end!r}: use closed=True to return to the start")
        edges = map(resolver.resolve_edge, fixed_edges)
        names = resolver.names or range(resolver.n)
        self._fixed_edges = FixedEdges(names, edges, closed, self.start, self.end, symmetric)
        self.fixed_edges = self._fixed_edges.edges

    def _configure_distances(
        self, metric: Metric, tables: list[Floats], symmetric: bool, names: tuple[str, ...] | None
    ) -> None:
        """Create the search space and the distances. `tables` has a matrix or coordinates for each objective."""
        n = len(tables[0])
        space = TourSpace(n, self._fixed_edges, names, closed=self.closed, directed=not symmetric, start=self.start)
        super().__init__(space, len(tables))
        self.tolerance = Tolerance()
        self._kernel_metric = metric
        self.distances = [Distances(metric, table, self.closed, symmetric, self._fixed_edges) for table in tables]
        if n <= MAX_TABULATED_CITIES:
            self.distances = [tabulate_distances(layer, ThreadPool(1)) for layer in self.distances]

    def _estimate_point_tolerance(self, points: Floats, epsilon: float) -> Tolerance:
        """Return the tolerance for real distances between `points`, which were stored with machine `epsilon`."""
        cities = np.arange(self.n)
        shifts = range(1, min(self.n, SAMPLED_EDGES_PER_CITY + 1))
        samples = [self.distances[0].get_edge_lengths(cities, np.roll(cities, shift)) for shift in shifts]
        tolerance = Tolerance.from_data(self.n, estimate_spread(np.concatenate([np.empty(0), *samples])))
        if epsilon <= ULP or not (points % 1).any():
            return tolerance
        scale = KILOMETRES_PER_DEGREE if self.metric == "GREAT_CIRCLE" else 1
        return tolerance._replace(absolute=scale * epsilon * float(abs(points).max()) * self.n**0.5)


def _validate_matrices(matrix: Any) -> Floats:
    """Return a private (k, n, n) copy of `matrix`, with zeros on the diagonals."""
    values = validate_array("the distance matrix", matrix, MAX_MATRIX_CITIES)
    if not values.size:
        raise ValueError("a TSP needs at least one city")
    if values.ndim not in (2, 3) or values.shape[-1] != values.shape[-2]:
        raise ValueError(f"the distance matrix must be square, got shape {values.shape}")
    n = values.shape[-1]
    values[..., range(n), range(n)] = 0
    reject_invalid_entries("matrix", np.isnan(values), "is NaN; to forbid an edge, use inf")
    reject_invalid_entries("matrix", values == -np.inf, "is -inf")
    return values.reshape(-1, n, n)


def _validate_points(xy: Any, metric: str | None = None) -> Floats:
    """Return a private, read-only copy of the coordinates."""
    points = validate_array("the list of points", xy, MAX_CITIES)
    if not points.size:
        raise ValueError("a TSP needs at least one city")
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError(f"points must have two or three coordinates each, got shape {points.shape}")
    reject_invalid_entries("points", ~(abs(points) < MAX_COORDINATE), f"is not a finite number below {MAX_COORDINATE}")
    if metric is not None and points.shape[1] != METRICS[metric]:
        raise ValueError(f"metric {metric} needs {METRICS[metric]} coordinates, got {points.shape[1]}")
    if metric in SPHERICAL_METRICS:
        reject_invalid_entries("points", abs(points) > MAX_DEGREES, "is out of range for (latitude, longitude)")
    points.flags.writeable = False
    return points
