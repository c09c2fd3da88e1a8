from coinac.runtime.types import Array, Ints

def build_clusters(columns: Array, string_count: int) -> tuple[Ints, Ints]: ...
def build_trials(
    string: Array,
    population: Array,
    donor_rows: Ints,
    order: Ints,
    spans: Ints,
    seed: int,
    trials: Array,
    span_indices: Ints,
) -> tuple[int, int]: ...
