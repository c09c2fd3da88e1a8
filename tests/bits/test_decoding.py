import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coinac.bits import decode
from coinac.bits.decoding import decode_genomes
from coinac.runtime.cancellation import DeadlineExceededError
from coinac.runtime.thread_pool import ThreadPool
from tests.reference import edaac as reference

BELOW_ONE = math.nextafter(1, 0)


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("p", "c", "n", "runs"),
    [
        (0.4, 0.6, 4, [(1, 1), (0, 1), (1, 2)]),
        (0.5, 0.5, 70, [(1, 1), (0, 69)]),
        (1e-6, 0.5, 10**7, [(1, 693146), (0, 1), (1, 1795684), (0, 7511169)]),
        (0.999999, 0.5, 10**7, [(0, 693146), (1, 1), (0, 1795564), (1, 1), (0, 7511288)]),
        (4.42e-7, 0.61, 10**6, [(1, 10**6)]),
        (0, 0.3, 100, [(0, 100)]),
    ],
)
def test_decode_returns_known_strings(p, c, n, runs, shortcuts):
    assert decode(p, c, n, shortcuts=shortcuts).runs == tuple(runs)


def test_decode_avoids_fused_multiply_add():
    assert np.packbits(decode(0.1, 0.2, 128).to_array()).tobytes().hex() == "d6ffffefe7bffedffcffffef00000000"


def test_decode_reproduces_published_billion_bit_solution():
    assert decode(8.62e-10, 0.70, 10**9).runs == ((1, 10**9),)


@pytest.mark.parametrize("p", [1e-20, 1e-300, 1e-307, 5e-324])
def test_decode_handles_tiny_p_at_max_length(p):
    assert decode(p, 0.5, 10**15).runs == ((1, 10**15),)
    c = 1000.5 * p
    expected = decode(p, c, 5000, shortcuts=False)
    assert decode(p, c, 10**15).switches.tolist()[:2] == expected.switches.tolist()[:2]


for_each_vector_width = pytest.mark.parametrize("instruction_set", ["widest", "no avx512", "baseline"], indirect=True)
UNIT_FLOATS = st.floats(0, 1, exclude_max=True)
SMALL_RATES = st.floats(-5, -1).map(lambda exponent: 10**exponent) | st.integers(1, 16).map(lambda k: 2.0**-k)
GENOME_VALUES = UNIT_FLOATS | SMALL_RATES | SMALL_RATES.map(lambda rate: 1 - rate)


@for_each_vector_width
@pytest.mark.usefixtures("instruction_set")
@settings(max_examples=150)
@given(GENOME_VALUES, GENOME_VALUES, st.integers(1, 30_000))
def test_decode_matches_reference(p, c, n):
    expected = reference.decompress(p, c, n)
    assert list(decode(p, c, n)) == expected
    assert list(decode(p, c, n, shortcuts=False)) == expected


@pytest.mark.parametrize(("p", "c"), [(2e-5, 0.9), (1 - 2e-5, 0.2), (2.0**-16, 0.5), (1 - 2.0**-10, 5e-324)])
def test_decode_matches_reference_on_long_runs(p, c):
    assert list(decode(p, c, 800_000)) == reference.decompress(p, c, 800_000)


def compute_center(p, is_ones, step_count):
    center = p
    for _ in range(step_count):
        center = center + (1 - center) * p if is_ones else center * p
    return center


def draw_edge_case_genome(rng, min_log_rate):
    """Return a genome with long runs, often with c near a rounding boundary."""
    rate = rng.choice(
        [10 ** rng.uniform(min_log_rate, -2), 2.0 ** round(rng.uniform(min_log_rate, -2) / math.log10(2))]
    )
    rate *= rng.choice([1, 1, 1.5, 1.25])
    is_ones = rng.random() < 0.5
    p = rate if is_ones else 1 - rate
    boundary = compute_center(p, is_ones, rng.randrange(2000))
    c = rng.choice(
        [
            rng.random(),
            rng.random(),
            1 - 10 ** rng.uniform(-16, 0),
            10 ** rng.uniform(-20, 0),
            10 ** rng.uniform(-324, -300),
            2.0 ** -rng.randrange(1, 9) * (1 + rng.uniform(-rate, rate)),
            boundary,
            math.nextafter(boundary, rng.choice([0, 1])),
        ]
    )
    return p, min(c, BELOW_ONE)


@for_each_vector_width
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("min_log_rate", "n", "genome_count"), [(-4.5, 300_000, 1000), (-8, 10**7, 40)])
def test_decode_shortcuts_match_bitwise_decoding(min_log_rate, n, genome_count):
    rng = random.Random(n)
    for _ in range(genome_count):
        p, c = draw_edge_case_genome(rng, min_log_rate)
        assert decode(p, c, n) == decode(p, c, n, shortcuts=False), (p, c)


def test_decode_shortcuts_match_when_string_ends_near_switch():
    """Here the proof that a run reaches the end of the string has the smallest margin."""
    rng = random.Random(1)
    for _ in range(150):
        p, c = draw_edge_case_genome(rng, -5)
        switches = decode(p, c, 10**6, shortcuts=False).switches
        for n in {max(1, switch + shift) for switch in switches.tolist() for shift in (-1, 0, 1, 2)}:
            assert decode(p, c, n).switches.tolist() == switches[switches < n].tolist(), (p, c, n)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_decode_genomes_stops_at_deadline(shortcuts, clock):
    clock.tick = 1
    thread_pool = ThreadPool(1)
    thread_pool.cancellation.deadline = 3  # the third poll
    with pytest.raises(DeadlineExceededError):
        decode_genomes(np.array([[1 - 1e-9, 1e-300]]), 10**15, thread_pool, shortcuts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, 0.5, 8), r"p must be in \[0, 1\)"),
        ((-0.1, 0.5, 8), "p must be in"),
        ((0.5, math.nan, 8), "c must be in"),
        ((0.5, 0.5, 0), "n must be at least 1"),
        ((0.5, 0.5, 2.5), "n must be a whole number"),
        ((0.5, 0.5, 10**16), "past the limit"),
    ],
)
def test_decode_rejects_invalid_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        decode(*arguments)
