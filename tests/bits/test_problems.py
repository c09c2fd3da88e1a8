import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coinac import Search, solve
from coinac.bits import EDAAC, BitProblem, BitString, HiddenTarget, OneMax, RoyalRoad, Trap, decode
from coinac.bits.batches import SwitchBatch, WordBatch
from coinac.bits.decoding import decode_genomes
from coinac.runtime.thread_pool import ThreadPool
from tests.reference import edaac as reference


def draw_random_bits(n, rng):
    """Return a string whose density of switches is chosen at random."""
    flips = rng.random(n) < rng.choice([0.5, 0.05, 0.003])
    return ((flips.cumsum() + rng.integers(2)) % 2).tolist()


def build_reference_pairs(n, block, target):
    """Return each built-in problem with its reference implementation."""
    return [
        (OneMax(n), reference.evaluate_one_max),
        (RoyalRoad(n, block), lambda bits: reference.evaluate_royal_road(bits, block)),
        (Trap(n, block), lambda bits: reference.evaluate_trap(bits, block)),
        (HiddenTarget(target), lambda bits: sum(a == b for a, b in zip(bits, target, strict=True))),
    ]


@pytest.mark.usefixtures("instruction_set")
@settings(max_examples=150)
@given(st.integers(1, 200), st.integers(1, 20), st.integers(0, 2**32))
def test_benchmarks_match_reference_in_both_representations(block, block_count, seed):
    n = block * block_count
    rng = np.random.default_rng(seed)
    bits = draw_random_bits(n, rng)
    string = BitString(bits)
    switches = [*string.switches, n, n][: len(string.switches) // 2 * 2 + 2]
    for problem, reference_objective in build_reference_pairs(n, block, draw_random_bits(n, rng)):
        assert problem(bits) == reference_objective(bits)
        for batch in (SwitchBatch(n, np.array([switches])), WordBatch(n, string.to_words()[None])):
            assert problem.compute_values(batch, ThreadPool(1)) == [reference_objective(bits)]
            assert list(batch) == [string]


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("block", [1, 7, 64, 1000])
def test_benchmarks_match_reference_on_decoded_genomes(block):
    n = block * (14_000 // block)
    rng = np.random.default_rng(block)
    rates = 10 ** rng.uniform(-4.5, 0, 8)
    genomes = np.column_stack([np.concatenate([rates, 1 - rates]), rng.random(16)])
    genomes[-1] = genomes[0]  # a repeated genome is copied, not decoded
    strings = [reference.decompress(p, c, n) for p, c in genomes.tolist()]
    batch = decode_genomes(genomes, n, ThreadPool(1))
    for problem, reference_objective in build_reference_pairs(n, block, draw_random_bits(n, rng)):
        assert problem.compute_values(batch, ThreadPool(1)) == list(map(reference_objective, strings))


def test_benchmarks_evaluate_huge_strings_without_expansion():
    n = 64 * 10**13
    string = BitString.from_runs([(1, 100), (0, 1), (1, n - 101)])
    assert OneMax(n)(string) == n - 1
    assert RoyalRoad(n, 64)(string) == Trap(n, 64)(string) == n - 64
    assert HiddenTarget(BitString.from_runs([(0, 10), (1, n - 10)]))(string) == n - 11


def test_bit_problem_passes_billion_bits_without_expansion():
    problem = BitProblem(10**9, lambda bits: max(length for _, length in bits.runs), maximize=False)
    assert problem(decode(8.62e-10, 0.7, 10**9)) == 10**9
    assert solve(problem, seed=1, max_generations=30).value < 10**9 // 4


@pytest.mark.parametrize(
    ("problem", "algorithm"),
    [
        (OneMax(10), "EDAAC()"),
        (Trap(10**6, 8), "EDAAC()"),
        (BitProblem(10**5, BitString.count, maximize=True), "CompactGA()"),
        (BitProblem(10**5 + 1, BitString.count, maximize=True), "RunLengthEDA()"),
        (HiddenTarget("1" * 100), "CompactGA()"),
        (HiddenTarget(BitString.from_runs([(1, 10**12)])), "RunLengthEDA()"),
    ],
)
def test_default_algorithm_depends_on_problem(problem, algorithm):
    assert solve(problem, seed=1, max_generations=1).algorithm == algorithm


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: OneMax(0), "n must be at least 1"),
        (lambda: OneMax("8"), "n must be a whole number"),
        (lambda: OneMax(10**16), "past the limit"),
        (lambda: Trap(100, 8), "multiple of block, got n=100 and block=8"),
        (lambda: RoyalRoad(8, 0), "block must be at least 1"),
        (lambda: HiddenTarget([0, 2]), "neither 0 nor 1"),
        (lambda: OneMax(4)("101"), "has 4 bits, and the string has 3"),
        (lambda: BitProblem(4, maximize=True, ones=(3, 1)), "minimum before the maximum"),
        (lambda: BitProblem(4, maximize=True, ones=range(0, 4, 2)), "range with step 1"),
        (lambda: BitProblem(4, sum), "maximize"),
        (lambda: BitProblem(4, 5, maximize=True), "must be a function"),
        (lambda: solve(BitProblem(4, maximize=True)), "no objective"),
        (lambda: Search(OneMax(4), EDAAC(), initial=["1010"]), "does not support `initial`"),
    ],
)
def test_bit_problems_reject_invalid_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
