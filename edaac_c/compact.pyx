"""The compact GA (Harik, Lobo and Goldberg, 1999) on bit-sliced counters, which processes 64 positions per word.

`planes[b]` holds bit b of the counter of every position. With `depth` planes below the top one, a counter is in
[0, 2**depth], and its position is 1 with probability counter / 2**depth. Rows are padded to whole tiles.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from .random_streams cimport draw_bits, draw_integer, seed_stream
from .simd cimport avx2_void, use_avx2
from .words cimport count_words, make_last_word_mask

cdef enum:
    TILE_SIZE = 32  # words processed at a time

TILE_WORDS = TILE_SIZE


cdef struct Counters:
    uint64_t* planes
    int depth
    int64_t row_words  # a multiple of TILE_SIZE
    int64_t n


cdef Counters wrap_planes(uint64_t[:, ::1] planes, int64_t n) noexcept:
    return Counters(planes=&planes[0, 0], depth=planes.shape[0] - 1, row_words=planes.shape[1], n=n)


cdef inline uint64_t* get_tile(const Counters* counters, int64_t level, int64_t tile_start) noexcept nogil:
    return counters.planes + level * counters.row_words + tile_start


cdef inline uint64_t draw_xoroshiro_bits(uint64_t* state0, uint64_t* state1) noexcept nogil:
    """Blackman and Vigna's xoroshiro128+. Unlike SplitMix64 it needs no 64-bit multiplication, so it vectorises."""
    cdef uint64_t s0 = state0[0]
    cdef uint64_t s1 = state1[0]
    cdef uint64_t mixed = s0 ^ s1
    state0[0] = (s0 << 24 | s0 >> 40) ^ mixed ^ (mixed << 16)
    state1[0] = mixed << 37 | mixed >> 27
    return s0 + s1


cdef inline void sample_child(const Counters* counters, uint64_t random_state, uint64_t* child) noexcept nogil:
    cdef uint64_t[TILE_SIZE] states0, states1  # one generator for each word of a tile
    cdef uint64_t[TILE_SIZE] bits
    cdef const uint64_t* plane
    cdef int64_t tile, tile_start, level, i
    for i in range(TILE_SIZE):
        states0[i] = draw_bits(&random_state)
        states1[i] = draw_bits(&random_state)
    for tile in range(counters.row_words // TILE_SIZE):
        tile_start = tile * TILE_SIZE
        memset(bits, 0, sizeof(bits))
        # From the lowest plane up, a random bit either keeps the current bit or selects the plane's. So each plane has
        # half the weight of the next.
        for level in range(counters.depth):
            plane = get_tile(counters, level, tile_start)
            for i in range(TILE_SIZE):
                bits[i] ^= draw_xoroshiro_bits(&states0[i], &states1[i]) & (bits[i] ^ plane[i])
        plane = get_tile(counters, counters.depth, tile_start)
        for i in range(TILE_SIZE):
            child[tile_start + i] = bits[i] | plane[i]

    # Half of the children have one bit flipped, so that a saturated counter can still change.
    cdef int64_t flip_position = draw_integer(&random_state, 2 * counters.n)
    if flip_position < counters.n:
        child[flip_position >> 6] ^= 1ULL << (flip_position & 63)

    cdef int64_t word_count = count_words(counters.n)
    child[word_count - 1] &= make_last_word_mask(counters.n)
    for i in range(word_count, counters.row_words):
        child[i] = 0


cdef inline bint has_set_bit(const uint64_t* tile) noexcept nogil:
    cdef uint64_t combined = 0
    cdef int64_t i
    for i in range(TILE_SIZE):
        combined |= tile[i]
    return combined != 0


cdef inline void update_counters(Counters* counters, const uint64_t* winner, const uint64_t* loser) noexcept nogil:
    """Where `winner` and `loser` differ, move the counter by 1 towards `winner`, saturating at 0 and 2**depth."""
    cdef uint64_t[TILE_SIZE] carry  # or the borrow, where the counter is decremented
    cdef uint64_t[TILE_SIZE] increment_mask
    cdef uint64_t* plane
    cdef int64_t tile, tile_start, level, i
    for tile in range(counters.row_words // TILE_SIZE):
        tile_start = tile * TILE_SIZE
        plane = get_tile(counters, counters.depth, tile_start)
        for i in range(TILE_SIZE):
            increment_mask[i] = winner[tile_start + i]
            carry[i] = (increment_mask[i] ^ loser[tile_start + i]) & ~(increment_mask[i] & plane[i])
        for level in range(counters.depth + 1):
            plane = get_tile(counters, level, tile_start)
            for i in range(TILE_SIZE):
                plane[i] ^= carry[i]
                carry[i] &= plane[i] ^ increment_mask[i]
        if has_set_bit(carry):  # a borrow out of the top plane: that counter has wrapped from 0 to all ones, so undo it
            for level in range(counters.depth + 1):
                plane = get_tile(counters, level, tile_start)
                for i in range(TILE_SIZE):
                    plane[i] ^= carry[i]


cdef avx2_void sample_child_avx2(const Counters* counters, uint64_t random_state, uint64_t* child) noexcept nogil:
    sample_child(counters, random_state, child)


cdef avx2_void update_counters_avx2(Counters* counters, const uint64_t* winner, const uint64_t* loser) noexcept nogil:
    update_counters(counters, winner, loser)


def sample_children(
    uint64_t[:, ::1] planes, int64_t n, uint64_t seed, uint64_t[:, ::1] children, int64_t start, int64_t stop
):
    """Sample rows [start, stop) of `children`, each from a separate random stream of `seed`."""
    cdef Counters counters = wrap_planes(planes, n)
    cdef bint has_avx2 = use_avx2()
    cdef int64_t row
    with nogil:
        for row in range(start, stop):
            if has_avx2:
                sample_child_avx2(&counters, seed_stream(seed, row), &children[row, 0])
            else:
                sample_child(&counters, seed_stream(seed, row), &children[row, 0])


def update_planes(uint64_t[:, ::1] planes, int64_t n, const uint64_t[:, ::1] children, const double[::1] costs):
    """Update `planes` from tournaments between children 0 and 1, 2 and 3, and so on. A tie changes nothing."""
    cdef Counters counters = wrap_planes(planes, n)
    cdef bint has_avx2 = use_avx2()
    cdef int64_t row, opponent
    with nogil:
        for row in range(children.shape[0]):
            opponent = row ^ 1
            if costs[row] >= costs[opponent]:
                continue
            if has_avx2:
                update_counters_avx2(&counters, &children[row, 0], &children[opponent, 0])
            else:
                update_counters(&counters, &children[row, 0], &children[opponent, 0])
