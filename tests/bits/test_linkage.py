"""`LinkageEDA`, and the options that bit problems have in common with permutation problems."""

import ctypes
import functools
import itertools
import operator

import numpy as np
import pytest

from coinac import EDAAC, BitProblem, BitString, CompactGA, LinkageEDA, NoSolution, Search, plot, solve, write_csv
from coinac._kernels import linkage_tree
from coinac._kernels.bit_forms import pack_masks
from tests.helpers import get_search_state

WEIGHTS, SIZES = np.random.default_rng(0).integers(1, 100, (2, 60))


def enumerate_masks(n):
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)


def make_shuffled_traps(n, transform=lambda total: total):
    """Return a problem of 5-bit traps on random bits with a random optimum, and the bits of each trap."""
    order = np.random.default_rng(n).permutation(n)
    inverted_bits = np.random.default_rng(n).random(n) < 0.5

    def evaluate_masks(masks):
        one_counts = (masks ^ inverted_bits)[:, order].reshape(len(masks), -1, 5).sum(axis=2)
        return transform(np.where(one_counts == 5, 5, 4 - one_counts).sum(axis=1))

    return BitProblem(n, evaluate_masks, maximize=True, vectorized=True), order.reshape(-1, 5)


def test_linkage_eda_learns_trap_structure():
    problem, blocks = make_shuffled_traps(100)
    result = solve(problem, seed=1, target=100)
    assert (result.algorithm, result.value) == ("LinkageEDA()", 100)
    assert result.evaluations < 4000
    assert all(any(set(term) <= set(block) for block in blocks.tolist()) for term in result.model.terms)


def test_linkage_eda_solves_non_additive_traps_with_pyramid():
    problem, _ = make_shuffled_traps(50, np.sqrt)
    result = solve(problem, seed=1, target=np.sqrt(50), max_evaluations=20_000)
    assert result.stop_reason == "target"
    assert max(result.model.evaluations, key=result.model.evaluations.get) == "pyramid"


def test_linkage_tree_clusters_correlated_bits():
    rng = np.random.default_rng(0)
    groups = rng.permutation(12).reshape(3, 4)
    strings = np.empty((200, 12), dtype=bool)
    strings[:, groups] = rng.random((200, 3, 1)) < 0.5
    order, spans = linkage_tree.build_clusters(pack_masks(strings.T), 200)
    small_clusters = [sorted(order[start:stop].tolist()) for start, stop in spans if stop - start <= 4]
    assert sorted(small_clusters) == sorted(map(sorted, groups.tolist()))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["spin glass", "independent set", "constrained independent set", "subset"])
def test_linkage_eda_returns_all_optima_of_small_problem(kind, seed):
    n = 16
    rng = np.random.default_rng(seed)
    tails, heads = np.array(list(itertools.combinations(range(n), 2)))[rng.random(120) < 0.25].T
    signs = rng.choice([-1, 1], len(tails))

    def count_selected_edges(masks):
        return (masks[:, tails] & masks[:, heads]).sum(axis=1)

    objective, constraints = {
        "spin glass": (lambda masks: (masks[:, tails] == masks[:, heads]) @ signs, {}),
        "independent set": (lambda masks: masks.sum(axis=1) - n * count_selected_edges(masks), {}),
        "constrained independent set": (lambda masks: masks.sum(axis=1), {"violation": count_selected_edges}),
        "subset": (count_selected_edges, {"ones": (4, 5)}),
    }[kind]
    masks = enumerate_masks(n)
    if "violation" in constraints:
        masks = masks[count_selected_edges(masks) == 0]
    if "ones" in constraints:
        masks = masks[np.isin(masks.sum(axis=1), (4, 5))]
    optima = {BitString(mask) for mask in masks[objective(masks) == objective(masks).max()]}
    problem = BitProblem(n, objective, maximize=True, vectorized=True, **constraints)
    assert set(solve(problem, seed=seed).solutions) == optima
    if seed == 0:
        proved = solve(problem, seed=seed, prove=True, max_generations=1)
        assert (proved.best_count, proved.complete) == (len(optima), True)


@pytest.mark.parametrize("ones", [0, 1, 7, 59, 60, (3, 9), range(50, 55)])
def test_linkage_eda_evaluates_only_strings_that_satisfy_ones(ones):
    allowed_counts = range(ones[0], ones[-1] + 1) if np.ndim(ones) else [ones]
    seen_counts = set()

    def sum_weights(bits):
        seen_counts.add(bits.count())
        return WEIGHTS[bits].sum()

    result = solve(BitProblem(60, sum_weights, maximize=True, ones=ones), seed=1, max_evaluations=2500)
    assert seen_counts <= set(allowed_counts)
    assert result.value == np.sort(WEIGHTS)[::-1][: allowed_counts[-1]].sum()


def test_linkage_eda_evaluates_only_feasible_strings():
    def sum_weights(bits):
        assert SIZES @ bits <= 300
        return WEIGHTS @ bits

    problem = BitProblem(60, sum_weights, maximize=True, violation=lambda bits: max(0, SIZES @ bits - 300))
    assert solve(problem, seed=1, max_evaluations=2000).value > 700


def test_linkage_eda_reports_smallest_violation_when_infeasible():
    with pytest.raises(NoSolution) as caught:
        solve(BitProblem(20, sum, maximize=True, violation=lambda bits: 1 + bits.count()), seed=1)
    assert (caught.value.violation, caught.value.solution.count()) == (1, 0)


def test_bit_problem_applies_equivalence_key_and_names(tmp_path):
    problem = BitProblem(6, lambda bits: bits[0], maximize=True, key=BitString.count, names="abcde=")
    result = solve(problem, seed=1)
    assert sorted(bits.count() for bits in result.solutions) == [1, 2, 3, 4, 5, 6]
    assert problem.chosen("101000") == ["a", "c"]
    write_csv(tmp_path / "out.csv", problem, ["101000"])
    assert (tmp_path / "out.csv").read_text().split() == ["value,a,b,c,d,e,'=", "1,1,0,1,0,0,0"]


def test_linkage_eda_evaluates_initial_solution():
    optimum = BitString(np.random.default_rng(0).random(200) < 0.5)
    assert solve(BitProblem(200, optimum.__eq__, maximize=True), initial=optimum, max_generations=1).best == optimum


@pytest.mark.parametrize("item_type", [ctypes.c_uint8, ctypes.c_int64])
def test_linkage_eda_result_is_independent_of_objective_form(item_type):
    signature = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(item_type), ctypes.c_int64)
    forms = [
        (lambda bits: WEIGHTS @ bits, {}),
        (lambda bits: WEIGHTS @ bits, {"cache": True}),
        (lambda masks: masks @ WEIGHTS, {"vectorized": True}),
        (signature(lambda bits, n: WEIGHTS @ bits[:n]), {}),
    ]
    problems = [BitProblem(60, function, maximize=True, ones=9, noisy=False, **options) for function, options in forms]
    assert len({solve(problem, seed=1, max_evaluations=150).best for problem in problems}) == 1


@pytest.mark.parametrize("ones", [None, 5])
def test_linkage_eda_finds_complete_pareto_front(ones):
    def evaluate_masks(masks):
        return np.column_stack([masks @ WEIGHTS[:12], masks @ SIZES[:12]])

    masks = enumerate_masks(12)
    if ones is not None:
        masks = masks[masks.sum(axis=1) == ones]
    points = set(map(tuple, evaluate_masks(masks).tolist()))
    front = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)}
    result = solve(BitProblem(12, evaluate_masks, maximize=(True, False), vectorized=True, ones=ones), seed=1)
    assert set(map(tuple, result.values.tolist())) == front


@pytest.mark.parametrize("ones", [None, 10])
def test_linkage_eda_reports_unbiased_value_under_noise(ones):
    rng = np.random.default_rng(1)
    problem = BitProblem(60, lambda bits: WEIGHTS @ bits + rng.normal(0, 30), maximize=True, ones=ones)
    result = solve(problem, seed=1, max_evaluations=3000)
    assert abs(result.value - WEIGHTS @ result.best) < 4 * result.standard_error < 30
    assert WEIGHTS @ result.best > 0.93 * np.sort(WEIGHTS)[-(ones or 60) :].sum()


def test_linkage_eda_tolerates_proposals_that_are_never_told(tmp_path):
    problem = BitProblem(60, maximize=True, ones=(0, 10))
    search = Search(problem, seed=1)
    pending_strings = set()
    for iteration in range(300):
        strings = search.ask(7)
        assert len(set(strings) - pending_strings) == 7
        pending_strings |= set(strings[5:])
        search.tell([WEIGHTS @ bits for bits in strings[:5]], solutions=strings[:5])
        if iteration == 20:
            search.save(tmp_path / "run")
            search = Search.open(tmp_path / "run", problem)
    assert search.value > 0.97 * np.sort(WEIGHTS)[-10:].sum()


def test_alternatives_maximise_hamming_distance():
    problem = BitProblem(60, lambda masks: masks @ (WEIGHTS + 900), maximize=True, ones=10, vectorized=True)
    result = solve(problem, seed=1, within=0.03, alternatives=3, max_evaluations=12_000)
    assert np.sum([np.asarray(bits) for bits in result.solutions], axis=0).max() == 1
    labels = plot.differences(problem, result).get_yticklabels()
    assert labels[1].get_text().endswith("20 bits away")


@pytest.mark.parametrize("algorithm", [EDAAC(), CompactGA()], ids=str)
def test_generational_algorithms_suggest_linkage_eda_for_unsupported_options(algorithm):
    for problem, options in [
        (BitProblem(9, sum, maximize=True, ones=2), {}),
        (BitProblem(9, sum, maximize=(True, True)), {}),
        (BitProblem(9, sum, maximize=True), {"initial": "0" * 9}),
    ]:
        with pytest.raises(ValueError, match="use LinkageEDA"):
            solve(problem, algorithm, **options)
    with pytest.raises(ValueError, match="use LinkageEDA"):
        Search(BitProblem(9, maximize=True), algorithm).ask(3)


def test_linkage_eda_solves_single_bit():
    assert solve(BitProblem(1, sum, maximize=True), LinkageEDA()).value == 1


@pytest.mark.parametrize(
    ("n", "ones", "noisy", "solution_count"),
    [
        (1, None, None, 2),
        (7, None, None, 128),
        (60, 1, False, 60),  # all values tie, which proves nothing unless noise is excluded
        (12, (2, 3), None, 286),
    ],
)
def test_linkage_eda_stops_when_space_is_exhausted(n, ones, noisy, solution_count):
    evaluated = []

    def compute_parity(bits):
        evaluated.append(bits)
        return bits.count() % 2

    result = solve(BitProblem(n, compute_parity, maximize=True, ones=ones, noisy=noisy), seed=1, max_evaluations=10_000)
    assert (result.stop_reason, len(set(evaluated)), result.complete) == ("exhausted", solution_count, True)
    # With only two distinct values, it takes more re-evaluations to exclude noise.
    assert len(evaluated) < 1.1 * solution_count + 20
    assert set(result.solutions) == {bits for bits in evaluated if bits.count() % 2}


@pytest.mark.parametrize("n", [1, 3, 6])
def test_linkage_eda_reevaluates_small_space_under_noise(n):
    rng = np.random.default_rng(1)
    result = solve(BitProblem(n, lambda bits: bits.count() + rng.normal(), maximize=True), seed=1, max_evaluations=1500)
    assert (result.best.count(), result.optimal) == (n, False)
    assert abs(result.value - n) < 4 * result.standard_error < 1


@pytest.mark.parametrize(
    ("path", "corrupt", "message"),
    [
        (["source"], lambda index: 4, "source must be in"),
        (["costs"], lambda costs: costs[1:], "costs for"),
        (["spent"], lambda counts: counts[1:], "spent must have the shape"),
        (["memory", "hashes"], lambda hashes: hashes[1:], "hashes must have the shape"),
        (["flips", "effects"], lambda effects: effects[1:], "effects must have the shape"),
        (["pyramid", "order"], lambda order: order + 60, "order must be in"),
        (["pyramid", "spans"], lambda spans: np.array([[0, 61]]), "spans must be in"),
        (["pyramid", "level"], lambda level: 99, "no string at its current level"),
        (["polynomial", "queue"], lambda queue: np.full((1, 9), 61), "queue must be in"),
        (["polynomial", "bounds"], lambda bounds: np.zeros((99, 3)), "must have the same length"),
        (["polynomial", "terms", "bits"], lambda bits: bits - 1, "padded with n=60"),
        (["polynomial", "terms", "count"], lambda count: 10**6, "at least 1000000"),
    ],
)
def test_linkage_eda_rejects_corrupt_state(path, corrupt, message):
    search = Search(BitProblem(60, lambda bits: WEIGHTS @ bits, maximize=True), seed=1)
    for _ in range(20):
        search.step()
    strategy = get_search_state(search).strategy
    state = strategy.get_state()
    strategy.set_state(state)
    *part_keys, key = path
    part = functools.reduce(operator.getitem, part_keys, state)
    part[key] = corrupt(part[key])
    with pytest.raises(ValueError, match=message):
        strategy.set_state(state)


def test_linkage_eda_proposes_same_strings_after_resume_under_noise(tmp_path):
    rng = np.random.default_rng(1)
    problem = BitProblem(60, maximize=True, ones=10, noisy=True)
    search = Search(problem, seed=1)
    for _ in range(60):
        strings = search.ask(7)
        search.tell([WEIGHTS @ bits + rng.normal(0, 100) for bits in strings], solutions=strings)
    search.save(tmp_path / "run")
    assert Search.open(tmp_path / "run", problem).ask(40) == search.ask(40)
