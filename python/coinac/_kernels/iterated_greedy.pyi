from coinac._kernels.insertion import InsertionNeighbourhood
from coinac.runtime.types import Floats, Ints

def run_iterated_greedy(
    neighbourhood: InsertionNeighbourhood, matrix: Floats, temperature: float, neh_order: Ints, needs_construction: bool
) -> None: ...
