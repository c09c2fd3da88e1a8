"""Everything that a run repeats evaluations for: detecting noise, confirming claims, and racing under noise."""

from typing import Any

from coinac.core.archive.base import Archive
from coinac.core.batch import EvaluatedBatch, ValueSource
from coinac.core.types import Batch, Value
from coinac.engine.repeatability import RepeatChecker
from coinac.engine.resampling import NoiseResampler
from coinac.runtime.types import Floats


class NoiseMonitor:
    """Passes a user's values to the checker, and once they may be noisy to the resampler.

    Strategies know nothing of it. The engine wraps their generations in the repeats that it asks for.
    """

    def __init__(self, archive: Archive, *, is_published: bool) -> None:
        self._problem = archive.problem
        self.checker = RepeatChecker(archive, is_published=is_published)
        self.resampler = NoiseResampler(archive)

    @property
    def deviation(self) -> float:
        """The standard deviation of the noise, or 0 if there is none that matters to the search."""
        return self.resampler.significant_deviation if self.checker.is_noisy else 0.0

    def record_values(
        self, batch: EvaluatedBatch, solutions: Batch, values: list[Value], costs: Floats, evaluations: int
    ) -> None:
        """Compare `batch.get_results()` with earlier values. `evaluations` is the run's count, including these."""
        checker = self.checker
        is_told = batch.source is ValueSource.TELL
        is_enumeration = batch.source is ValueSource.ENUMERATION
        repeat_count = batch.count_evaluated_repeats()
        independent_count = len(values) if is_told else repeat_count
        differences = checker.compare_values(solutions, values, independent_count, check_all=is_enumeration)
        checker.record_extremes(solutions, values, costs, batch.get_violating_indices(), is_enumeration=is_enumeration)
        may_become_noisy = self._problem.noisy is None if is_told else checker.expects_noise
        if checker.is_noisy or may_become_noisy:
            self.resampler.record_costs(solutions, costs, repeat_count, evaluations)
        if differences:
            self.record_noise(differences)

    def record_noise(self, differences: list[Floats]) -> None:
        """Treat the run as noisy, given differences between two values of the same solutions."""
        self.checker.mark_noisy()
        self.resampler.record_differences(differences)
        if self._problem.cache is not None:
            self._problem.cache.clear()

    def get_pending_repeats(self) -> list[Any]:
        return self.resampler.pending or self.checker.pending
