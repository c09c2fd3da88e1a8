import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from coinac import PermutationProblem, plot, repeat, solve
from coinac.bits import BitString, OneMax
from coinac.problems import TSP, FlowShop
from tests.helpers import make_permutation_problem, make_random_tsp

POINTS = np.array([[0, 0], [0, 3], [4, 3], [4, 0], [2, -1]])
ORDER = [0, 1, 2, 3, 4]
NAMES = [r"$\oops{$", "$5 or $6", "c", "d", "e"]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def render_axes(ax):
    """Assert that both axes are labelled and that the figure renders, and return `ax`."""
    assert ax.get_xlabel() and ax.get_ylabel()
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


def test_fitness_draws_each_history_in_distinct_style(ax):
    results = [solve(OneMax(1000), seed=seed) for seed in (1, 2)]
    for result in results:
        plot.fitness(result, ax=ax, label=NAMES[0], x="evaluations")
    first, second = render_axes(ax).lines
    assert first.get_xydata().tolist() == [list(row) for row in results[0].history[["evaluations", "best"]].tolist()]
    assert first.get_linestyle() != second.get_linestyle()


def test_fitness_draws_mean_and_band_for_runs(ax):
    runs = repeat(OneMax(10_000), seeds=3)
    curve = render_axes(plot.fitness(runs, ax=ax)).lines[0].get_ydata()
    assert (curve[0], curve[-1]) == (np.mean([run.history["best"][0] for run in runs]), 10_000)
    assert len(ax.collections) == 1


@pytest.mark.parametrize(
    ("bitstring", "expected_fractions"),
    [
        (BitString("0110"), [0, 1, 1, 0]),
        (BitString("0111" * 1000), [0.75] * 1000),
        (
            BitString.from_runs([(1, 15 * 10**8), (0, 10**12 - 25 * 10**8), (1, 10**9)]),
            [1, 0.5, *[0] * 997, 1],
        ),
    ],
)
def test_bits_draws_fraction_of_ones_per_bin(ax, bitstring, expected_fractions):
    assert render_axes(plot.bits(bitstring, ax=ax)).patches[0].get_data().values.tolist() == expected_fractions


@pytest.mark.parametrize("closed", [True, False])
def test_tour_closes_only_cycles_and_draws_names_literally(ax, closed):
    plot.tour(TSP.from_points(POINTS, closed=closed, names=NAMES), ORDER, ax=ax)
    assert render_axes(ax).lines[0].get_xydata().tolist() == POINTS[[*ORDER, 0] if closed else ORDER].tolist()
    assert [text.get_text() for text in ax.texts if not text.get_parse_math()] == NAMES


def test_tour_maps_longitude_to_x_axis(ax):
    plot.tour(TSP.from_points(POINTS, "GREAT_CIRCLE"), ORDER, ax=ax)
    assert (ax.get_xlabel(), ax.lines[0].get_xdata()[:5].tolist()) == ("longitude (°)", POINTS[:, 1].tolist())


def test_tour_embeds_distance_matrix(ax):
    distances = TSP.from_points(POINTS).matrix
    coordinates = render_axes(plot.tour(TSP(distances), ORDER, ax=ax)).lines[0].get_xydata()[:5]
    assert TSP.from_points(coordinates).matrix == pytest.approx(distances)
    assert "estimated" in ax.get_xlabel()


@pytest.mark.parametrize("matrix", [[[0]], np.zeros((4, 4)), [[0, 1, np.inf], [1, 0, 1], [1, 1, 0]]])
def test_tour_uses_circle_if_embedding_fails(ax, matrix):
    assert "circle" in render_axes(plot.tour(TSP(matrix), range(len(matrix)), ax=ax)).get_xlabel()


def test_tours_draws_disjoint_cells(ax):
    plot.tours(TSP.from_points(POINTS), [ORDER] * 3, columns=2, ax=ax)
    first, second, third = render_axes(ax).collections[0].get_segments()
    assert first[:, 0].max() < second[:, 0].min()
    assert third[:, 1].max() < first[:, 1].min()


def test_edge_choices_separates_common_edges(ax):
    plot.edge_choices(TSP.from_points(POINTS), [ORDER, [0, 1, 2, 4, 3]], ax=ax)
    assert [len(lines.get_segments()) for lines in render_axes(ax).collections] == [3, 4]


def test_matrix_creates_figure_by_default():
    ax = render_axes(plot.matrix([[0, 1], [2, 3]], label=NAMES[0]))
    assert ax.images[0].get_array().tolist() == [[0, 1], [2, 3]]
    pyplot.close(ax.figure)


def test_gantt_draws_flowshop_operations(ax):
    plot.gantt(FlowShop([[3, 2], [1, 4]], names=NAMES[:2]), [1, 0], ax=ax)
    spans = [[tuple(bar.get_extents().intervalx) for bar in row.get_paths()] for row in render_axes(ax).collections]
    assert spans == [[(0, 1), (1, 4)], [(1, 5), (5, 7)]]


@pytest.mark.parametrize("objective_count", [2, 3])
def test_front_draws_every_point(ax, objective_count):
    problem = TSP(np.random.default_rng(1).integers(1, 99, (objective_count, 5, 5)))
    result = solve(problem, seed=1, max_generations=5)
    render_axes(plot.front(result, ax=ax, labels=NAMES[:objective_count]))
    drawn = ax.lines[0].get_xydata() if objective_count == 2 else ax.collections[0].get_segments()
    assert len(drawn) == len(np.unique(result.values, axis=0)) > 1
    with pytest.raises(ValueError, match=r"plot\.front"):
        plot.fitness(result, ax=ax)


def test_plot_functions_reject_invalid_values(ax):
    result = solve(OneMax(8), seed=1)
    with pytest.raises(ValueError, match="one objective"):
        plot.front(result, ax=ax)
    with pytest.raises(ValueError, match="x must be one of"):
        plot.fitness(result, ax=ax, x="time")
    with pytest.raises(ValueError, match="permutation"):
        plot.tour(TSP.from_points(POINTS), [0, 0, 1, 2, 3], ax=ax)
    with pytest.raises(ValueError, match="rows and columns"):
        plot.matrix([1, 2], ax=ax)


@pytest.mark.parametrize("n", [1, 6, 12])
@pytest.mark.parametrize(
    "make_problem",
    [
        make_permutation_problem,
        make_random_tsp,
        lambda n: make_random_tsp(n, closed=False),
        lambda n: FlowShop(np.ones((n, 2))),
    ],
)
def test_matrix_draws_default_coin_model(make_problem, n):
    drawn = plot.matrix(solve(make_problem(n), seed=1, max_generations=3).model).images[0].get_array()
    assert len(drawn) in (n, n + 1)  # a path has a dummy city
    np.testing.assert_allclose(drawn.sum(axis=1), 1)


@pytest.mark.parametrize("cyclic", [False, True])
def test_tour_plots_do_not_call_user_defined_objective(cyclic):
    problem = make_permutation_problem(5, lambda order: 1 / 0, cyclic=cyclic)
    assert len(plot.tour(problem, [0, 2, 4, 1, 3]).lines[0].get_xdata()) == (6 if cyclic else 5)
    assert plot.tours(problem, [[0, 2, 4, 1, 3]]).get_title() == "1 tour"
    assert plot.edge_choices(problem, [[0, 2, 4, 1, 3]]).get_title() == "edges of 1 tour"


@pytest.mark.parametrize(
    "call_plot",
    [
        lambda: plot.tour(OneMax(4), [0, 1, 2, 3]),
        lambda: plot.gantt(make_permutation_problem(3), [0, 1, 2]),
        lambda: plot.bits([0, 1]),
        lambda: plot.front([[1, 2]]),
        lambda: plot.fitness([1, 2]),
        lambda: plot.matrix(solve(OneMax(8), seed=1).model),
        lambda: plot.matrix(None),
    ],
)
def test_plot_functions_reject_invalid_types(call_plot):
    with pytest.raises(TypeError, match=r"plot\.\w+ draws a"):
        call_plot()


def test_fitness_clips_steep_start():
    problem = TSP.from_points(np.random.default_rng(0).random((40, 2)))
    result = solve(PermutationProblem(40, problem), seed=1, max_evaluations=15_000)
    ax = plot.fitness(result)
    best = result.history["best"]
    low, high = ax.get_ylim()
    assert low < best[-1] < high < (best[0] + best[-1]) / 2
    assert [text.get_text() for text in ax.texts] == [f"starts at {best[0]:.4g}"]


def test_tour_shows_start_direction_and_unit():
    ax = plot.tour(TSP.from_points([(50, 3), (51, 5), (52, 3)], "GREAT_CIRCLE"), [1, 2, 0])
    [start] = [line for line in ax.lines if line.get_label() == "start"]
    assert (start.get_xydata().tolist(), ax.get_title()[-3:]) == ([[5, 51]], " km")
    assert sum(text.arrow_patch is not None for text in ax.texts) == 1
