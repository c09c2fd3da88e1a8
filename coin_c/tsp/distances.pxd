cimport cython
from libc.math cimport INFINITY, acos, asin, cos, fabs, sin, sqrt
from libc.stdint cimport int32_t, int64_t

# EUC to GEO are TSPLIB's edge weight types, which round to integers. EUCLIDEAN and GREAT_CIRCLE do not round.
cpdef enum Metric:
    MATRIX, EUCLIDEAN, EUC, CEIL, MAN, MAX, ATT, GEO, GREAT_CIRCLE


@cython.final
cdef class Distances:
    cdef readonly int32_t n
    cdef readonly Metric metric
    cdef const double[:, ::1] table  # n × n distances, or n × 3 coordinates (in radians for spherical metrics)
    cdef readonly bint closed  # if False, a path is a tour through dummy city n, at distance 0 from every city
    cdef readonly bint symmetric
    cdef readonly object fixed_edges
    cdef int32_t start_city, end_city  # the fixed endpoints of a path, or -1
    cdef int32_t fixed_edge_count
    cdef const int32_t[:, ::1] fixed_neighbours  # up to two for each city and the dummy; -1 for none


cdef inline double round_to_nearest(double x) noexcept nogil:
    """TSPLIB's `nint`, for x >= 0."""
    return <double><int64_t>(x + 0.5)


cdef inline double round_up(double x) noexcept nogil:
    """`ceil` for x >= 0, without a call to the C library."""
    cdef double truncated = <double><int64_t>x
    return truncated + (truncated < x)


cdef inline double compute_geo_distance(const double* p, const double* q) noexcept nogil:
    """Return TSPLIB's GEO distance between two (latitude, longitude) points, in km."""
    cdef double earth_radius = 6378.388  # as TSPLIB defines it
    cdef double q1 = cos(p[1] - q[1])
    cdef double q2 = cos(p[0] - q[0])
    cdef double q3 = cos(p[0] + q[0])
    cdef double cosine = ((1 + q1) * q2 - (1 - q1) * q3) / 2
    return <double><int64_t>(earth_radius * acos(max(-1.0, min(cosine, 1.0))) + 1)


cdef inline double compute_great_circle_distance(const double* p, const double* q) noexcept nogil:
    """Return the haversine distance between two (latitude, longitude) points, in km."""
    cdef double mean_earth_radius = 6371.0088
    cdef double latitude_sine = sin((p[0] - q[0]) / 2)
    cdef double longitude_sine = sin((p[1] - q[1]) / 2)
    cdef double haversine = latitude_sine * latitude_sine + cos(p[0]) * cos(q[0]) * (longitude_sine * longitude_sine)
    return 2 * mean_earth_radius * asin(sqrt(max(0.0, min(haversine, 1.0))))


cdef inline double compute_point_distance(Metric metric, const double* p, const double* q) noexcept nogil:
    cdef double dx = p[0] - q[0]
    cdef double dy = p[1] - q[1]
    cdef double dz = p[2] - q[2]
    if metric == Metric.EUC:
        return round_to_nearest(sqrt(dx * dx + dy * dy + dz * dz))
    if metric == Metric.EUCLIDEAN:
        return sqrt(dx * dx + dy * dy + dz * dz)
    if metric == Metric.CEIL:
        return round_up(sqrt(dx * dx + dy * dy))
    if metric == Metric.MAN:
        return round_to_nearest(fabs(dx) + fabs(dy) + fabs(dz))
    if metric == Metric.MAX:
        return round_to_nearest(max(fabs(dx), fabs(dy), fabs(dz)))
    if metric == Metric.ATT:
        return round_up(sqrt((dx * dx + dy * dy) / 10))
    if metric == Metric.GEO:
        return compute_geo_distance(p, q)
    return compute_great_circle_distance(p, q)


cdef inline double get_distance(Distances distances, int64_t tail, int64_t head) noexcept nogil:
    if distances.metric == Metric.MATRIX:
        return distances.table[tail, head]
    return compute_point_distance(distances.metric, &distances.table[tail, 0], &distances.table[head, 0])


cdef inline bint is_fixed_edge(Distances distances, int64_t tail, int64_t head) noexcept nogil:
    return distances.fixed_neighbours[tail, 0] == head or distances.fixed_neighbours[tail, 1] == head


cdef inline int64_t count_fixed_edges(Distances distances, const int64_t* order) noexcept nogil:
    """Return the number of fixed edges in `order`. A path's fixed endpoints count as edges to the dummy city."""
    cdef int64_t n = distances.n
    cdef int64_t i, count
    if distances.closed:
        count = is_fixed_edge(distances, order[n - 1], order[0])
    else:
        count = (order[0] == distances.start_city) + (order[n - 1] == distances.end_city)
    for i in range(1, n):
        count += is_fixed_edge(distances, order[i - 1], order[i])
    return count


cdef inline double compute_tour_length(Distances distances, const int64_t* order) noexcept nogil:
    """Return the length of `order`, or infinity if it uses a forbidden edge or lacks a fixed edge."""
    cdef int64_t n = distances.n
    cdef int64_t i
    cdef double length = 0
    if distances.closed and n > 1:
        length = get_distance(distances, order[n - 1], order[0])
    if distances.metric == Metric.MATRIX:
        for i in range(1, n):
            length += distances.table[order[i - 1], order[i]]
    else:
        for i in range(1, n):
            length += get_distance(distances, order[i - 1], order[i])
    if distances.fixed_edge_count and count_fixed_edges(distances, order) < distances.fixed_edge_count:
        return INFINITY
    return length


cdef inline double get_penalised_cost(Distances distances, double penalty, int32_t tail, int32_t head) noexcept nogil:
    """Return an edge's cost in local search: 2 * `penalty` if it is forbidden, and `penalty` less if it is fixed."""
    if penalty == 0:  # the problem has no forbidden edge, fixed edge or dummy city
        return get_distance(distances, tail, head)
    cdef double cost = 0
    if max(tail, head) != distances.n:
        cost = min(get_distance(distances, tail, head), 2 * penalty)
    return cost - penalty if is_fixed_edge(distances, tail, head) else cost
