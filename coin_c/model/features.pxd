# The features of a move: the coincidences that it creates (+1) and removes (-1), as indices of the surrogate's weights.
# Each `append_*` function writes features at `out`, and returns the pointer past the last one.

from libc.stdint cimport int32_t, int64_t

from .regression cimport (
    DIRECTED,
    MAX_FEATURES,
    PAIR,
    POSITION,
    RANK,
    UNDIRECTED,
    ZONE,
    ZONE_COUNT,
    Family,
    Feature,
    Regression,
)
from .segments cimport (
    Move,
    Segment,
    get_first_item_after,
    get_last_item_after,
    get_segment_length,
    get_segment_start,
    get_segment_stop,
    is_reversed,
)


cdef inline int32_t get_weight_index(Regression model, Family family, int64_t row, int64_t column) noexcept nogil:
    """On a large problem the index wraps round, so that several features have one weight: the hashing trick."""
    return ((<int64_t>family * (model.n + 1) + row) * (model.n + 1) + column) & model.index_mask


cdef inline int32_t get_edge_index(Regression model, Family family, int64_t tail, int64_t head) noexcept nogil:
    if family == DIRECTED:
        return get_weight_index(model, family, tail, head)
    return get_weight_index(model, family, min(tail, head), max(tail, head))


cdef inline int32_t get_zone_width(Regression model) noexcept nogil:
    return (model.n + ZONE_COUNT - 1) // ZONE_COUNT


cdef inline Feature* append_feature(Feature* out, int32_t index, float value) noexcept nogil:
    out.index = index
    out.value = value
    return out + 1


cdef inline Feature* append_cut_edges(
    Regression model, Family family, const int64_t* order, const Move* move, Feature* out
) noexcept nogil:
    """Append the edges at the ends of the segments. An open order begins and ends at a dummy item, numbered n."""
    cdef int32_t n = model.n
    cdef int32_t index, start
    cdef int64_t previous_item = order[move.start - 1] if move.start else n
    cdef int64_t next_item = order[move.stop] if move.stop < n else n
    cdef int64_t first_item, last_item
    cdef Segment segment
    for index in range(move.segment_count):
        segment = move.segments[index]
        start = get_segment_start(segment)
        if start or not model.is_closed:
            out = append_feature(out, get_edge_index(model, family, order[start - 1] if start else n, order[start]), -1)
        if previous_item < n or not model.is_closed:
            out = append_feature(out, get_edge_index(model, family, previous_item, order[segment.first]), 1)
        previous_item = order[segment.last]
    if next_item < n or not model.is_closed:
        out = append_feature(out, get_edge_index(model, family, order[move.stop - 1], next_item), -1)
        out = append_feature(out, get_edge_index(model, family, previous_item, next_item), 1)
    if model.is_closed and (move.start == 0 or move.stop == n):
        first_item = get_first_item_after(order, move)
        last_item = get_last_item_after(order, n, move)
        out = append_feature(out, get_edge_index(model, family, order[n - 1], order[0]), -1)
        out = append_feature(out, get_edge_index(model, family, last_item, first_item), 1)
    return out


cdef inline Feature* append_reversed_edges(
    Regression model, const int64_t* order, const Move* move, Feature* out
) noexcept nogil:
    """Append the directed edges inside the reversed segments."""
    cdef int32_t index, i
    for index in range(move.segment_count):
        for i in range(move.segments[index].last, move.segments[index].first):
            out = append_feature(out, get_weight_index(model, DIRECTED, order[i], order[i + 1]), -1)
            out = append_feature(out, get_weight_index(model, DIRECTED, order[i + 1], order[i]), 1)
    return out


cdef inline Feature* append_pair(
    Regression model, int64_t earlier_item, int64_t later_item, Feature* out
) noexcept nogil:
    """The two orderings of a pair have one weight, with opposite signs."""
    cdef int32_t index = get_weight_index(model, PAIR, min(earlier_item, later_item), max(earlier_item, later_item))
    return append_feature(out, index, 1 if earlier_item < later_item else -1)


cdef inline Feature* append_inverted_pairs(
    Regression model, const int64_t* order, const Move* move, Feature* out
) noexcept nogil:
    """Append the pairs of items whose relative order the move inverts."""
    cdef int32_t index, later_index, i, j
    cdef Segment segment, later_segment
    for index in range(move.segment_count):
        segment = move.segments[index]
        for i in range(segment.last, segment.first):  # empty unless the segment is reversed
            for j in range(i + 1, segment.first + 1):
                out = append_pair(model, order[j], order[i], out)
        for later_index in range(index + 1, move.segment_count):
            later_segment = move.segments[later_index]
            if later_segment.first < segment.first:
                for i in range(get_segment_start(segment), get_segment_stop(segment)):
                    for j in range(get_segment_start(later_segment), get_segment_stop(later_segment)):
                        out = append_pair(model, order[i], order[j], out)
    return out


cdef inline Feature* append_zone_distances(
    Regression model, int64_t item, int32_t source, int32_t target, int32_t zone_width, Feature* out
) noexcept nogil:
    """Append the signed distance that `item` moves within each zone between positions `source` and `target`."""
    cdef int32_t start = min(source, target)
    cdef int32_t stop = max(source, target)
    cdef int32_t zone = start // zone_width
    cdef int32_t distance
    cdef float sign = 1 if target > source else -1
    while start < stop:
        distance = min(stop, (zone + 1) * zone_width) - start
        out = append_feature(out, get_weight_index(model, ZONE, zone, item), sign * distance)
        zone += 1
        start = zone * zone_width
    return out


cdef inline Feature* append_displacements(
    Regression model, Family family, const int64_t* order, const Move* move, Feature* out
) noexcept nogil:
    """Append the features of each item that changes position, for one of the three positional families."""
    cdef int32_t zone_width = get_zone_width(model)
    cdef int32_t target = move.start
    cdef int32_t index, offset, step, source
    cdef int64_t item
    cdef Segment segment
    for index in range(move.segment_count):
        segment = move.segments[index]
        if segment.first == target and not is_reversed(segment):
            target += get_segment_length(segment)
            continue
        step = -1 if is_reversed(segment) else 1
        for offset in range(get_segment_length(segment)):
            source = segment.first + offset * step
            item = order[source]
            if source != target:
                if family == POSITION:
                    out = append_feature(out, get_weight_index(model, POSITION, item, source), -1)
                    out = append_feature(out, get_weight_index(model, POSITION, item, target), 1)
                elif family == RANK:
                    out = append_feature(out, get_weight_index(model, RANK, 0, item), target - source)
                else:
                    out = append_zone_distances(model, item, source, target, zone_width, out)
            target += 1
    return out


cdef inline int64_t estimate_feature_count(Family family, const Move* move) noexcept nogil:
    """Estimate the number of the move's features in `family`, apart from the edges at its cuts."""
    cdef int32_t index, later_index
    cdef int32_t target = move.start
    cdef int64_t count = 0
    cdef int64_t length
    cdef Segment segment
    if family == UNDIRECTED:
        return 0
    for index in range(move.segment_count):
        segment = move.segments[index]
        length = get_segment_length(segment)
        if family == DIRECTED:
            if is_reversed(segment):
                count += 2 * length
        elif family == PAIR:
            if is_reversed(segment):
                count += length * (length - 1) // 2
            for later_index in range(index + 1, move.segment_count):
                if move.segments[later_index].first < segment.first:
                    count += length * get_segment_length(move.segments[later_index])
        elif segment.first != target or is_reversed(segment):
            count += 2 * length
        target += length
    return count


cdef inline int32_t list_features(
    Regression model, Family family, const int64_t* order, const Move* move, float* omitted_variance
) noexcept nogil:
    """Fill `model.move_features` with the move's features in `family`, and return their number.

    If there are more than about MAX_FEATURES, list none and add their variance to `omitted_variance` instead.
    """
    cdef Feature* features = &model.move_features[0]
    cdef Feature* out = features
    cdef int64_t estimated_count = estimate_feature_count(family, move)
    if estimated_count > MAX_FEATURES:
        omitted_variance[0] += model.variances[<int>family] * estimated_count
    elif family == UNDIRECTED or family == DIRECTED:
        out = append_cut_edges(model, family, order, move, out)
        if estimated_count:
            out = append_reversed_edges(model, order, move, out)
    elif family == PAIR:
        out = append_inverted_pairs(model, order, move, out)
    else:
        out = append_displacements(model, family, order, move, out)
    return out - features


cdef inline int32_t merge_repeated_edges(Feature* features, int32_t count, int32_t cut_edge_count) noexcept nogil:
    """Sum the repeats among the first `cut_edge_count` features, drop the zeros, and return the new `count`.

    A zero is an edge that the move both removes and creates.
    """
    cdef int32_t i, j
    cdef int32_t kept_count = 0
    for i in range(count):
        for j in range(i + 1, min(count, cut_edge_count)):
            if features[j].index == features[i].index:
                features[j].value += features[i].value
                features[i].value = 0
        if features[i].value:
            features[kept_count] = features[i]
            kept_count += 1
    return kept_count
