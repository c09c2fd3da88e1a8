from coinac._kernels.eax import EdgeAssemblyCrossover
from coinac._kernels.perturbation import Perturbation
from coinac._kernels.tour import Tour
from coinac.core.types import Array, Floats, Ints

def search(tour: Tour, perturbation: Perturbation, eax: EdgeAssemblyCrossover, descend_first: bool) -> None: ...
def learn(matrix: Floats, columns: Array, tours: Ints, amounts: Floats, symmetric: bool) -> None: ...
