"""The COIN paper in plain Python, to be read beside its section II. H, k, r and p are the paper's symbols."""

import itertools

FLOOR_FRACTION = 0.1  # no entry of H falls below this fraction of its initial value


def make_initial_matrix(n, by_position=False):
    """Return the uniform H of Table I."""
    if by_position:
        return [[1 / n] * n for _ in range(n)]
    return [[0 if x == y else 1 / (n - 1) for y in range(n)] for x in range(n)]


def list_coincidences(order, by_position=False):
    """Return the entries of H that `order` uses: (position, item) pairs, or all directed edges of the closed tour."""
    if by_position:
        return list(enumerate(order))
    return [(order[i - 1], order[i]) for i in range(len(order))]


def count_coincidences(n, orders, by_position=False):
    """Return the n × n matrix of how many of `orders` use each entry of H."""
    counts = [[0] * n for _ in range(n)]
    for order in orders:
        for x, y in list_coincidences(order, by_position):
            counts[x][y] += 1
    return counts


def compute_probability(H, order, by_position=False):
    """Return the probability of sampling `order`.

    A tour starts at a uniformly random city. Every other item is drawn from a row of H, among the unused items.
    """
    probability = 1 if by_position else 1 / len(order)
    for i in range(0 if by_position else 1, len(order)):
        row = H[i] if by_position else H[order[i - 1]]
        probability *= row[order[i]] / sum(row[y] for y in order[i:])
    return probability


def compute_distribution(H, by_position=False):
    """Return a mapping from every permutation to its probability."""
    return {order: compute_probability(H, order, by_position) for order in itertools.permutations(range(len(H)))}


def update_matrix(H, rewarded_orders, punished_orders, k, by_position=False):
    """Return H after equation 3, with every entry raised to the floor and every row rescaled to sum to 1."""
    n = len(H)
    choice_count = n if by_position else n - 1
    r = count_coincidences(n, rewarded_orders, by_position)
    p = count_coincidences(n, punished_orders, by_position)
    floor = FLOOR_FRACTION / choice_count
    updated_matrix = []
    for x in range(n):
        excess = {}
        for y in range(n):
            if by_position or x != y:
                h = H[x][y] + k / choice_count * (r[x][y] - p[x][y]) - k / choice_count**2 * (sum(r[x]) - sum(p[x]))
                excess[y] = max(h, floor) - floor
        scale = (1 - choice_count * floor) / sum(excess.values())
        updated_matrix.append([floor + excess[y] * scale if y in excess else 0 for y in range(n)])
    return updated_matrix
