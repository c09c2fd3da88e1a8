"""Differential tests: a `BitString` against the equivalent Boolean array, and its slices against integer arrays."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial import distance
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from coinac import BitProblem, BitString, PermutationProblem, Search, solve

MASKS = {
    "packed": np.array([1, 0, 1, 1, 0, 0, 1, 0], dtype=bool),
    "switches": np.repeat([False, True, False], [100, 120, 80]),
}
NUMPY_EXPRESSIONS = """
    w[bits]; w[~bits]; w[bits == 1]; w[bits != 0]; w[bits > 0]; w[1 == bits]; w[bits == True]; w[bits == 0]
    table[:, bits]; table[:, ~bits]; table.T[bits]; table.T[bits, 0]; table[np.ix_([0, 1], bits)]
    w[list(bits)]; w[[*bits]]; w[bits.tolist()]; w[np.array(list(bits))]; w[list(reversed(bits))]
    w[:6][bits[:6]]; w[:6][~bits[:6]]; w[bits[::-1]]; w[1:][bits[1:] & ~bits[:-1]]; w[1:][bits[1:] * bits[:-1]]
    w[:6][list(bits[:6])]; w[:6][bits[:6].tolist()]; w[np.roll(bits[:], 1)]; w[np.concatenate([bits[3:], bits[:3]])]
    w[bits[order]]; w[:3][bits[[2, 0, 1]]]; w[mask][bits[mask]]; w[bits[:] | mask]; w[np.maximum(bits[:], mask)]
    bits & mask; mask & bits; bits | mask; bits ^ mask; bits & bits; bits + mask; bits * w; w * bits; w @ bits; bits @ w
    table @ bits; 1 - bits; 2 * bits - 1; bits / 2; 2 ** bits; bits * 3; bits << 1; bits[:, None] * table.T
    bits == mask; mask == bits; bits == mask.tolist(); mask.tolist() != bits; bits == tuple(mask); bits <= mask
    bits.sum(); sum(bits); bits.mean(); bits.any(); bits.all(); any(bits); all(bits); max(bits); bits.argmax()
    bits.cumsum(); bits.nonzero(); bits.astype(float); bits.copy(); bits.reshape(2, -1); bits.dot(w); bits.T
    bits.shape; bits.size; bits.ndim; len(bits); 1 in bits; 3 in bits; bool(~bits[0]); bool(~bits[1]); bool(bits[-2])
    np.where(bits != 0, w, 0); np.where(bits, w, -w); np.where(bits); np.flatnonzero(bits); np.count_nonzero(bits)
    np.take(w, bits); w.take(bits); np.compress(bits, w); np.extract(bits, w); np.delete(w, bits); np.delete(w, bits[:])
    np.sum(bits); np.sum(w, where=bits); w.sum(where=bits[:]); np.dot(w, bits); np.diff(bits); np.roll(bits, 1)
    np.average(w, weights=bits); np.logical_not(bits); np.outer(bits, bits); np.packbits(bits)
    np.array_equal(bits, mask); np.isin(w, w[bits]); np.lexsort([w, bits]); np.bincount(bits, w)
    np.stack([bits, mask]); np.array([bits, bits]); np.asarray(bits, dtype=int); np.ma.array(w, mask=bits).sum()
    np.repeat(w, bits); np.sort(bits); np.unique(bits); np.select([bits], [w]); np.zeros_like(bits); np.flip(bits)
"""
LIBRARY_EXPRESSIONS = """
    series.iloc[bits]; series.loc[bits]; series[bits]; series[~bits]; series.iloc[list(bits)]; series.index[bits]
    labelled.iloc[bits]; labelled.loc[bits]; labelled[bits]; series.iloc[:6].iloc[bits[:6]]; series.iloc[bits[::-1]]
    frame.iloc[:, bits]; frame.loc[:, bits]; frame.columns[bits]; frame[frame.columns[bits]]; frame.iloc[0, bits]
    frame.T[bits]; frame.T.iloc[bits]; frame.T.loc[bits]; frame.T.iloc[bits, 0]; frame.T.loc[bits, 1]
    frame.T[bits == 1]; frame.loc[0, bits]; series.to_numpy()[bits]; series.dot(bits); frame.mul(bits, axis=1)
    series * bits; bits * series; series @ bits; frame @ bits; frame * bits; series.where(bits, 0); series.mask(bits, 0)
    (series > 3) & bits; bits & (series > 3); (series > 3) == bits; bits == (series > 3); series.groupby(bits).sum()
    pd.Series(bits); pd.DataFrame({"a": bits}); frame.T.assign(a=bits).query("a"); series.array[bits]; series * bits[:]
    sparse.csr_array(table)[:, bits]; sparse.csc_matrix(table.T)[bits]; sparse.csr_array(table) @ bits
    distance.hamming(bits, mask); metrics.f1_score(mask, bits); metrics.accuracy_score(bits, mask)
    LinearRegression().fit(frame.iloc[:, bits], [1, 2, 4]).coef_; LinearRegression().fit(table.T, w, bits).coef_
    pl.Series(bits[:]); pl.Series(w).filter(bits.tolist()); pl.DataFrame(table.T).filter(np.asarray(bits))
    pl.DataFrame(table.T).filter(bits.tolist()); pl.DataFrame(table)[:, bits.tolist()]
"""
# With a Boolean array these raise, or the library accepts only its native types.
EXPRESSIONS_THAT_MAY_RAISE = """
    bool(bits); not bits; -bits; bits - mask; int(bits); w[bits[:6]]; bits == [1, 0]; series.iloc[bits[:6]]
    frame[bits]; frame.iloc[bits]; series.drop(bits); series.take(bits); pl.Series(w)[bits]; pl.Series(w) * bits
    pl.DataFrame(table.T).filter(bits); pl.DataFrame(table)[:, bits]; pl.DataFrame(table.T)[bits]
    pl.DataFrame(table.T).filter(bits[:]); pl.DataFrame(table)[:, bits[:]]; pl.DataFrame({"a": bits})
    pl.Series(bits); pl.Series(w).filter(bits)
"""
INTEGER_EXPRESSIONS = """
    x + y; x - y; -x; 2 * x - 1; x @ y; x.dot(y); np.dot(x, y); x * y; x * w; x / 2; x ** 2; x << 3; x ^ y; x == y
    x.sum(); x.cumsum(); x.mean(); x.max() + y.max(); x[2] + x[3]; sum(x); x.tolist(); x.prod(); x.std(); np.exp(x)
    np.diff(x); np.diff(x, prepend=0); np.convolve(x, y); np.einsum("i,i", x, y); np.inner(x, y); np.ptp(x)
    np.outer(x, y) @ x; np.roll(x, 1) + x; np.concatenate([x, y]) @ np.concatenate([y, y]); np.add.reduceat(x, [0, 4])
    x.reshape(2, -1).sum(axis=0); x.reshape(2, -1) @ y.reshape(-1, 2); sum(x.reshape(2, -1)); (x & y) + (x | y)
    np.bincount(x); np.median(x); np.quantile(x, 0.6); np.full_like(x, 5); np.pad(x, 1, constant_values=2)
    np.argsort(x, kind="stable"); x.astype(float); copy.deepcopy(x) + x; pickle.loads(pickle.dumps(x)) + x
"""


def split_expressions(text):
    return [expression.strip() for line in text.strip().splitlines() for expression in line.split(";")]


def evaluate_expression(expression, size, **variables):
    rng = np.random.default_rng(0)
    w = rng.permutation(size) + 2
    table = rng.integers(0, 99, (3, size))
    variables |= {"w": w, "table": table, "mask": rng.random(size) < 0.5, "order": rng.permutation(size)}
    variables |= {"series": pd.Series(w), "labelled": pd.Series(w, index=w), "frame": pd.DataFrame(table)}
    variables |= {"pl": pl, "sparse": sparse, "distance": distance, "metrics": metrics, "copy": copy, "pickle": pickle}
    result = eval(expression, {"np": np, "pd": pd, "LinearRegression": LinearRegression, **variables})
    return np.asarray(result.toarray() if sparse.issparse(result) else result)


@pytest.mark.parametrize("layout", MASKS)
def test_bitstring_matches_boolean_array(layout):
    mask = MASKS[layout]
    assert BitString(mask).packed == (layout == "packed")
    for expression in split_expressions(NUMPY_EXPRESSIONS) + split_expressions(LIBRARY_EXPRESSIONS):
        expected = evaluate_expression(expression, len(mask), bits=mask)
        actual = evaluate_expression(expression, len(mask), bits=BitString(mask))
        np.testing.assert_array_equal(actual, expected, err_msg=expression, strict=True)


@pytest.mark.filterwarnings("ignore")  # the libraries deprecate some of these for Boolean arrays too
@pytest.mark.parametrize("expression", split_expressions(EXPRESSIONS_THAT_MAY_RAISE))
def test_bitstring_matches_boolean_array_or_raises(expression):
    mask = MASKS["packed"]
    try:
        actual = evaluate_expression(expression, len(mask), bits=BitString(mask))
    except TypeError, ValueError, LookupError:
        return
    np.testing.assert_array_equal(actual, evaluate_expression(expression, len(mask), bits=mask), strict=True)


@pytest.mark.parametrize("layout", MASKS)
def test_slice_arithmetic_matches_integer_array(layout):
    bits = BitString(MASKS[layout])
    integers = bits.to_array()
    for expression in split_expressions(INTEGER_EXPRESSIONS):
        expected = evaluate_expression(expression, len(bits), x=integers, y=integers[::-1])
        actual = evaluate_expression(expression, len(bits), x=bits[:], y=bits[::-1])
        np.testing.assert_array_equal(actual, expected, err_msg=expression)


@pytest.mark.parametrize("statement", ["x[0] = 2", "x += x", "np.add.at(x, [0], 1)", "np.zeros_like(x)[:2] = [1, 3]"])
def test_slice_rejects_integer_assignment(statement):
    with pytest.raises((TypeError, ValueError), match=r"astype\(int\)|Cannot cast"):
        exec(statement, {"np": np, "x": BitString("1011")[:]})


@pytest.mark.parametrize("statement", ["bits.sort()", "bits.fill(0)", "bits[0] = 0", "bits.resize(2)"])
def test_bitstring_rejects_mutation(statement):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        exec(statement, {"bits": BitString("1011")})


def test_bitstring_assignment_through_mask_selects():
    bits = BitString("0011")
    by_position = pd.Series([1, 2, 3, 4])
    by_label = by_position.copy()
    by_position.iloc[bits] = 0
    by_label.loc[bits] = 0
    assert by_position.tolist() == by_label.tolist() == [1, 2, 0, 0]


def test_bitstring_truth_value_error_suggests_any():
    with pytest.raises(ValueError, match=r"bits\.any\(\)"):
        bool(BitString("00"))
    assert BitString("1")
    assert not BitString("0")


def test_bitstring_metadata_and_equality_do_not_expand():
    bits = BitString.from_runs([(0, 10**14), (1, 3)])
    assert (bits.shape, bits.size, bits.ndim, bits.dtype) == ((10**14 + 3,), 10**14 + 3, 1, bool)
    assert (bits == copy.deepcopy(bits)) is True
    assert (bits != BitString("1")) is True
    assert bits not in (None, "text")
    assert next(reversed(bits)) is True
    assert not hasattr(bits, "index")


@pytest.mark.parametrize(
    "objective",
    [lambda gain, bits: gain.iloc[bits].sum(), lambda gain, bits: gain.to_frame().T.iloc[:, bits].sum(axis=None)],
)
def test_solve_selects_with_iloc(objective):
    gain = pd.Series([5, 1, 9, 2, 8, 7])
    result = solve(BitProblem(6, lambda bits: objective(gain, bits), maximize=True, ones=(1, 3)), seed=1)
    assert result.value == 24
    assert gain.iloc[result.best].tolist() == [9, 8, 7]


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("size", [5, 12, 300])
@pytest.mark.parametrize(("problem_class", "dtype"), [(BitProblem, bool), (PermutationProblem, np.int64)])
def test_user_functions_receive_standard_dtype(problem_class, dtype, size, vectorized):
    """A narrower integer would overflow in arithmetic, and integer bits would index by position."""
    received = set()

    def record_argument(role, argument):
        received.add((role, isinstance(argument, np.ndarray), argument.dtype))
        return np.asarray(argument) @ np.arange(size)

    problem = problem_class(
        size,
        lambda argument: record_argument("objective", argument),
        violation=lambda argument: 0 * record_argument("violation", argument),
        key=lambda argument: record_argument("key", argument),
        maximize=True,
        vectorized=vectorized,
    )
    solve(problem, seed=1, max_evaluations=300)
    record_argument("ask", Search(problem, seed=1).ask(2)[0])
    assert received == {(role, True, np.dtype(dtype)) for role in ("objective", "violation", "key", "ask")}
