"""Operations on a batch of orders: hashing, canonicalisation and repair of precedence constraints."""

from libc.stdint cimport int64_t

import numpy as np

from .hashing cimport hash_order
from .order_edits cimport write_canonical_order


def hash_orders(const int64_t[:, ::1] orders, bint cyclic, bint symmetric):
    """Return a list of the rows' hashes, which ignore rotation if `cyclic` and reversal if `symmetric`."""
    return [hash_order(&orders[row, 0], orders.shape[1], cyclic, symmetric) for row in range(len(orders))]


def canonicalise_orders(const int64_t[:, ::1] orders, int64_t first_item, bint symmetric, int64_t[:, ::1] out):
    """Write the canonical form of each row of `orders` to `out`; see `write_canonical_order`."""
    cdef int64_t row
    with nogil:
        for row in range(orders.shape[0]):
            write_canonical_order(&orders[row, 0], orders.shape[1], first_item, symmetric, &out[row, 0])


def sort_topologically(
    const int64_t[:, ::1] orders, const int64_t[:, ::1] pairs, const int64_t[::1] pair_starts, int64_t[:, ::1] out
):
    """Write each row of `orders` to `out`, with any item that comes too early delayed until its last predecessor.

    This is Kahn's algorithm. `pairs` holds the constraints (predecessor, successor), sorted by predecessor, and those
    of item a are `pairs[pair_starts[a]:pair_starts[a + 1]]`.
    """
    cdef int64_t n = orders.shape[1]
    cdef int64_t row, position, pair, item, predecessor, output_count, released_count
    cdef int64_t[::1] predecessor_counts = np.bincount(pairs.base[:, 1], minlength=n)
    # By item: its predecessors that are not yet written, plus 1 until the scan of the row reaches it.
    cdef int64_t[::1] blocker_counts = np.empty(n, dtype=np.int64)
    with nogil:
        for row in range(orders.shape[0]):
            output_count = 0
            released_count = 0  # of the written items, those whose successors have been unblocked
            for item in range(n):
                blocker_counts[item] = predecessor_counts[item] + 1
            for position in range(n):
                output_count = unblock_item(orders[row, position], &blocker_counts[0], &out[row, 0], output_count)
                while released_count < output_count:
                    predecessor = out[row, released_count]
                    for pair in range(pair_starts[predecessor], pair_starts[predecessor + 1]):
                        output_count = unblock_item(pairs[pair, 1], &blocker_counts[0], &out[row, 0], output_count)
                    released_count += 1


cdef inline int64_t unblock_item(
    int64_t item, int64_t* blocker_counts, int64_t* out, int64_t output_count
) noexcept nogil:
    """Remove one blocker of `item`, append it to `out` if none remains, and return the new `output_count`."""
    blocker_counts[item] -= 1
    if blocker_counts[item]:
        return output_count
    out[output_count] = item
    return output_count + 1
