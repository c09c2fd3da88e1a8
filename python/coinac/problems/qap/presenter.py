"""The description and figure of a quadratic assignment problem."""

from typing import TYPE_CHECKING

import numpy as np

from coinac.core.presenter import Panel
from coinac.core.result import Result
from coinac.permutations.presenter import PermutationPresenter

if TYPE_CHECKING:
    from coinac.problems.qap.problem import QAP


class AssignmentPresenter(PermutationPresenter):
    """Presents an assignment as the matrix of flows between locations."""

    problem: QAP
    position_label = "facility"

    def describe_problem(self) -> list[str]:
        return [f"{self.problem.n:,} facilities"]

    def list_panels(self, result: Result) -> list[Panel]:
        facility_by_location = result.best.argsort()
        flows = self.problem.flow[np.ix_(facility_by_location, facility_by_location)]
        options = {"xlabel": "to location", "ylabel": "from location", "label": "flow", "first": 1}
        return [Panel("matrix", (flows,), options), *super().list_panels(result)]
