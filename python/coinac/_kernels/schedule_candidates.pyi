from coinac.runtime.types import Array, Floats

def find_candidates(
    jobs: Array, setups: Floats, target_times: Floats, excluded: Array, first_item: int, out: Array
) -> None: ...
