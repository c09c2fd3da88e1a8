"""Arithmetic decoding of EDAAC's genomes (p, c) into bit strings."""

from contextlib import closing

import numpy as np

from coinac._kernels import decoder
from coinac.bits.batches import SwitchBatch
from coinac.bits.bitstring import MAX_BITS, BitString
from coinac.runtime.thread_pool import ThreadPool
from coinac.runtime.types import Floats
from coinac.runtime.validation import validate_bool, validate_float, validate_integer


def decode(p: float, c: float, n: int, *, shortcuts: bool = True) -> BitString:
    """Decode an arithmetic code, as in Figure 2 of the EDAAC paper.

    >>> from coinac import decode
    >>> decode(0.4, 0.6, 4)
    BitString('1011')

    Args:
        p: The probability of a zero, in [0, 1).
        c: The code, in [0, 1).
        n: The number of bits to decode, up to 10**15.
        shortcuts: With False, every bit is computed in turn, which gives the same string more slowly.

    Returns:
        The first `n` bits. Once the precision of the doubles is exhausted, the remaining bits are 0.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If `p`, `c` or `n` is out of range.
    """
    p = validate_float("p", p, 0, 1, ends="[)")
    c = validate_float("c", c, 0, 1, ends="[)")
    n = validate_integer("n", n, 1, MAX_BITS)
    shortcuts = validate_bool("shortcuts", shortcuts)
    with closing(ThreadPool(1)) as thread_pool:
        [string] = decode_genomes(np.array([[p, c]]), n, thread_pool, shortcuts)
    return string


def decode_genomes(genomes: Floats, n: int, thread_pool: ThreadPool, use_shortcuts: bool = True) -> SwitchBatch:
    """Return the n-bit string of each row (p, c) of `genomes`."""
    rows = np.empty((len(genomes), decoder.MAX_SWITCHES), dtype=np.int64)

    def decode_chunk(start: int, stop: int) -> None:
        decoder.decode_genomes(genomes[start:stop], n, rows[start:stop], thread_pool.cancellation.flag, use_shortcuts)

    thread_pool.run_chunks(decode_chunk, len(genomes), decoder.estimate_seconds(genomes, n, use_shortcuts))
    return SwitchBatch(n, rows, genomes)
