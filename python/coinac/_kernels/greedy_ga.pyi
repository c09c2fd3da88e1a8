from coinac._kernels.distances import Distances
from coinac.runtime.types import Array, Floats, Ints

TOURNAMENT_SIZE: int

class GreedyCrossover:
    def __init__(self, n: int, mutation_probability: float) -> None: ...
    def run_tournament(self, population: Ints, costs: Floats, seed: int, children: Ints) -> list[int]: ...
    def run_until_progress(
        self,
        distances: Distances,
        first_city: int,
        population: Ints,
        costs: Floats,
        seed: int,
        threshold: float,
        archived_hashes: Array,
        mean_lengths: Floats,
    ) -> int: ...
