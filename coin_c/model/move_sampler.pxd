from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

cpdef enum MoveKind:
    REVERSAL  # of a segment
    BLOCK  # moves two or more adjacent items, and may reverse them
    EXCHANGE  # of two adjacent segments
    INSERTION  # moves one item
    SWAP  # of two items

cpdef enum PartnerSource:  # how a move's second position is drawn, given its first
    NEARBY  # at a short distance
    ANYWHERE  # uniformly
    NEIGHBOUR_LIST  # the position of one of the item's cheapest successors
    EDGE_MATRIX  # the position of a successor, drawn from the item's row
    POSITION_MATRIX  # the position of an item for the first position, drawn from that position's row

cpdef enum:
    NO_OPERATOR = -1  # of a child that is not one move from its parent
    NEIGHBOUR_COUNT = 6

cdef enum:  # the indices of `neutrality`, which holds moving averages
    PRECISION  # how often a move that was predicted to be neutral was so
    NEUTRAL_RATE  # how often any move was

cdef struct Operator:
    int32_t kind  # a MoveKind
    int32_t partner_source  # a PartnerSource


cdef class MoveSampler:
    cdef tuple arguments  # of the constructor, for pickling
    cdef int32_t n
    cdef bint cyclic, symmetric
    cdef const uint8_t[:, ::1] precedence_bits  # bit b of row a: a must precede b; no rows without constraints
    cdef uint16_t[::1] seen  # see seen_orders.pxd
    cdef int32_t[::1] neutral_streaks  # by boundary; see neutral_moves.pxd
    cdef double[::1] neutrality
    cdef Operator[::1] operators
    cdef const double[::1] operator_probabilities

    # A subclass sets those that its operators draw partners from.
    cdef int32_t[:, ::1] neighbours
    cdef double[:, ::1] edge_matrix  # [a, b]: the probability that b follows a
    cdef double[:, ::1] position_matrix  # [i, a]: the probability that a is at position i

    # Scratch, valid within one call.
    cdef uint64_t random_state
    cdef int64_t work_left  # in features of the surrogate
    cdef int64_t[::1] order  # the current order, on which moves are drawn
    cdef int32_t[::1] positions  # of the items in `order`
    cdef int64_t[::1] moved_order
    cdef uint64_t[:, ::1] prefix_hashes  # see `write_prefix_hashes`
    cdef uint64_t[::1] batch_hashes  # a hash set of the batch being drawn
    cdef int32_t[::1] closed_counts  # of the closed boundaries up to each position

    cdef begin_batch(self, int64_t batch_size, uint64_t random_state)
    cdef uint64_t walk_to_new_order(self, int64_t* child) noexcept nogil
