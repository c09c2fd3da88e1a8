# Random streams: SplitMix64 (Steele, Lea and Flood, 2014). Each stream is seeded by a generation's seed and an
# individual's index, so that the number of threads never changes a result.

from libc.stdint cimport uint32_t, uint64_t

cdef extern from *:  # a .pxd file can define a constant that is no `int` only through its C name
    const uint64_t GOLDEN_GAMMA "0x9E3779B97F4A7C15ULL"  # SplitMix64's increment: 2**64 divided by the golden ratio
    const uint64_t STREAM_MULTIPLIER "0xD1342543DE82EF95ULL"  # separates the streams of one seed


cdef inline uint64_t mix_bits(uint64_t bits) noexcept nogil:
    """Apply SplitMix64's finaliser, a bijection in which every input bit affects every output bit."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint64_t seed_stream(uint64_t seed, uint64_t stream_index) noexcept nogil:
    """Return the initial state of a stream."""
    return mix_bits(mix_bits(seed) + stream_index * STREAM_MULTIPLIER)


cdef inline uint64_t draw_bits(uint64_t* state) noexcept nogil:
    state[0] += GOLDEN_GAMMA
    return mix_bits(state[0])


cdef inline uint32_t draw_integer(uint64_t* state, uint32_t bound) noexcept nogil:
    """Return an integer in [0, bound)."""
    return ((draw_bits(state) >> 32) * bound) >> 32


cdef inline double draw_uniform(uint64_t* state) noexcept nogil:
    """Return a number in [0, 1) with 53 random bits."""
    return <long long>(draw_bits(state) >> 11) * (1.0 / (1LL << 53))
