"""The description and figures of a flow shop."""

from typing import TYPE_CHECKING

import numpy as np

from coinac.core.presenter import Panel
from coinac.core.result import Result
from coinac.permutations.presenter import PermutationPresenter
from coinac.problems.flowshop.gantt import FlowShopGantt
from coinac.runtime.types import Array, Ints

if TYPE_CHECKING:
    from coinac.problems.flowshop.problem import FlowShop


class FlowShopPresenter(PermutationPresenter):
    """Presents a job order as a Gantt chart of the machines."""

    problem: FlowShop

    def describe_problem(self) -> list[str]:
        job_count, machine_count = self.problem.times.shape
        return [f"{job_count:,} jobs on {machine_count:,} machines", " and ".join(self.problem.labels)]

    def list_panels(self, result: Result) -> list[Panel]:
        gantt_panel = Panel("gantt", (self.problem, result.best), size_inches=FlowShopGantt.size_inches)
        return [gantt_panel, *super().list_panels(result)]

    def compute_changes(self, batch: Ints) -> Array:
        """Return the square root of each job's displacement, relative to the largest displacement."""
        displacements = abs(batch[0].argsort()[batch] - np.arange(self.problem.n))
        changes: Array = np.sqrt(displacements / max(1, displacements.max()))
        return changes

    def create_gantt_chart(self, solution: Ints) -> FlowShopGantt:
        starts, finishes = self.problem.schedule(solution)
        labels = self.get_item_labels()
        return FlowShopGantt([labels[job] for job in solution], starts[solution], finishes[solution])
