import copy
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coinac.bits import BitString

# Long runs give strings that are stored as switches, and short runs give packed strings.
RUN_LISTS = (
    st.sampled_from([3, 400])
    .flatmap(
        lambda max_length: st.lists(st.tuples(st.integers(0, 1), st.integers(0, max_length)), min_size=1, max_size=90)
    )
    .filter(lambda runs: any(length for _, length in runs))
)


def expand_runs(runs):
    return [bit for bit, length in runs for _ in range(length)]


@given(RUN_LISTS, st.integers(1, 300))
def test_bitstring_views_agree(runs, size):
    bits = expand_runs(runs)
    string = BitString.from_runs(runs)
    assert (len(string), string.count()) == (len(bits), sum(bits))
    assert list(string) == string.to_array().tolist() == np.asarray(string).tolist() == bits
    assert string.runs == tuple((bit, len(list(run))) for bit, run in itertools.groupby(bits))
    assert string.switches.tolist() == np.flatnonzero(np.diff(bits, prepend=0)).tolist()
    assert [chunk.tolist() for chunk in string.chunks(size)] == [
        bits[start : start + size] for start in range(0, len(bits), size)
    ]
    assert int.from_bytes(string.to_words().tobytes(), "little") == sum(bit << i for i, bit in enumerate(bits))


@given(RUN_LISTS, st.data())
def test_bitstring_indexing_matches_list(runs, data):
    bits = expand_runs(runs)
    string = BitString.from_runs(runs)
    index = data.draw(st.integers(-len(bits), len(bits) - 1))
    index_slice = data.draw(st.slices(len(bits)))
    assert string[index] == bits[index]
    assert string[index_slice].tolist() == bits[index_slice]
    with pytest.raises(IndexError):
        string[len(bits)]


@given(RUN_LISTS)
def test_bitstring_equality_is_independent_of_construction(runs):
    bits = expand_runs(runs)
    string = BitString.from_runs(runs)
    equal_strings = [BitString(bits), BitString("".join(map(str, bits))), pickle.loads(pickle.dumps(string))]
    assert {string, copy.deepcopy(string), *equal_strings} == {string}
    assert string not in (BitString([*bits, 0]), BitString([1 - bits[0], *bits[1:]]))


def test_bitstring_uses_smaller_representation():
    long_string = BitString.from_runs([(1, 10**14), (0, 3), (1, 10**14)])
    assert (long_string.count(), long_string.nbytes, long_string[10**14 + 2]) == (2 * 10**14, 24, 0)
    assert next(long_string.chunks(5)).tolist() == [1] * 5
    assert eval(repr(long_string)) == long_string
    with pytest.raises(ValueError, match="past the limit of 2,000,000,000"):
        long_string.to_array()
    assert BitString("01" * 6400).nbytes == 1600


def test_bitstring_accepts_strided_read_only_and_boolean_arrays():
    array = np.array([1.0, 7, 0, 7, 1, 7])
    array.flags.writeable = False
    assert BitString(array[::2]) == BitString(np.array([True, False, True])) == BitString("101")


def test_bitstring_is_immutable_through_returned_arrays():
    for string in (BitString("0110"), BitString.from_runs([(0, 500), (1, 500)])):
        original_runs = string.runs
        string.to_array()[:] = 1
        for view in (string.switches, string.to_words()):
            with pytest.raises(ValueError, match="read-only"):
                view[0] = 1
        assert string.runs == original_runs


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (BitString, "", "at least 1"),
        (BitString, "012", r"bits\[2\] is neither 0 nor 1"),
        (BitString, [0, np.nan], "neither 0 nor 1"),
        (BitString, [[0, 1], [1, 0]], "flat sequence"),
        (BitString, [[0, 1], [1]], "flat sequence"),
        (BitString, None, "flat sequence"),
        (BitString, np.broadcast_to(np.uint8(1), 10**12), "past the limit"),
        (BitString.from_runs, [], "at least 1"),
        (BitString.from_runs, [1, 5], "a pair of bit and length"),
        (BitString.from_runs, [(2, 5)], "a run's bit"),
        (BitString.from_runs, [(1, -5)], "a run's length must be at least 0"),
        (BitString.from_runs, [(1, 10**30)], "past the limit"),
        (BitString("01").chunks, 0, "size must be at least 1"),
    ],
)
def test_bitstring_rejects_invalid_input(function, argument, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(argument)


@pytest.mark.parametrize("bits", [BitString.from_runs([(1, 300), (0, 300)]), BitString("10" * 300)])
def test_bitstring_array_arithmetic_does_not_overflow(bits):
    for array in (bits.to_array(), bits[:], next(bits.chunks())):
        assert (set(2 * array - 1), array @ array) == ({-1, 1}, 300)
    assert (bits.to_array(dtype=bool).nbytes, next(bits.chunks(8, np.uint8)).nbytes) == (600, 8)


def test_to_array_suggests_bool_dtype_when_too_large():
    with pytest.raises(ValueError, match="dtype=bool"):
        BitString.from_runs([(1, 10**9)]).to_array()


def test_bitstring_selects_columns_as_mask():
    assert np.arange(8).reshape(2, 4)[:, BitString("0101")].tolist() == [[1, 3], [5, 7]]
