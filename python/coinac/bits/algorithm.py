"""The base class of the generational algorithms for bit strings."""

from coinac.bits.bitstring import MAX_BITS
from coinac.bits.space import BIT_PROBLEM_DESCRIPTION, BitStringProblem
from coinac.core.algorithm import Algorithm
from coinac.core.strategy import Context


class BitAlgorithm(Algorithm):
    """Works a whole generation at a time, on a single objective and strings with any number of ones."""

    def _validate_context(self, context: Context, max_n: int = MAX_BITS) -> None:
        """Raise unless the problem has bit strings of up to `max_n` bits, and no option that needs `LinkageEDA`."""
        problem = self._require_problem(context, BitStringProblem, BIT_PROBLEM_DESCRIPTION, max_n)
        is_used_by_option = {
            "`initial`": context.initial is not None,
            "`ones`": problem.space.ones is not None,
            "several objectives": problem.objective_count > 1,
        }
        for option, is_used in is_used_by_option.items():
            if is_used:
                raise ValueError(f"{type(self).__name__} does not support {option}: use LinkageEDA")
