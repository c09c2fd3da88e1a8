# Paths that grow into one tour, one edge at a time. `links[2 * city]` and `links[2 * city + 1]` are a city's
# neighbours, filled in that order, or -1. For an endpoint of a path, `other_end[city]` is the opposite endpoint.

from libc.stdint cimport int32_t, int64_t


cdef inline bint has_two_links(const int32_t* links, int32_t city) noexcept nogil:
    return links[2 * city + 1] >= 0


cdef inline void append_link(int32_t* links, int32_t city, int32_t neighbour) noexcept nogil:
    cdef int32_t slot = 1 if links[2 * city] >= 0 else 0
    links[2 * city + slot] = neighbour


cdef inline bint try_add_edge(int32_t* links, int32_t* other_end, int32_t a, int32_t b) noexcept nogil:
    """Add the edge unless it would close a cycle or raise a degree above 2. Return whether it was added."""
    cdef int32_t end_a = other_end[a]
    cdef int32_t end_b = other_end[b]
    if a == b or has_two_links(links, a) or has_two_links(links, b) or end_a == b:
        return False
    append_link(links, a, b)
    append_link(links, b, a)
    other_end[end_a] = end_b
    other_end[end_b] = end_a
    return True


cdef inline void write_path(const int32_t* links, int32_t endpoint, int32_t n, int64_t* out) noexcept nogil:
    """Write the n cities of the path that starts at `endpoint` to `out`."""
    cdef int32_t city = endpoint
    cdef int32_t previous = -1
    cdef int32_t i, slot
    for i in range(n):
        out[i] = city
        slot = 1 if links[2 * city] == previous else 0
        previous = city
        city = links[2 * city + slot]
