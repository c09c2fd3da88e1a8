"""PyVRP, OR-Tools' routing solver and CP-SAT on a `Sequencing`.

Each returns a schedule, or None, and the seconds of its search, which exclude building the model. The caller evaluates
the schedule, so an error in a model cannot favour the peer.
"""

import itertools
import time

import numpy as np
lazy import pyvrp
lazy from ortools.routing import enums_pb2
lazy from ortools.routing.python import routing
lazy from ortools.sat.python import cp_model

FRACTIONAL_TIME_SCALE = 10_000
LATENESS_WEIGHT = 100
SOFT_HORIZON_FACTOR = 100
CP_SAT_WORKER_COUNT = 8  # Enough for its portfolio to include large neighbourhood search.


class IntegerInstance:
    """A `Sequencing` with its times scaled to integers. Node `n` is the depot."""

    def __init__(self, problem, objective_weights):
        jobs = problem.jobs
        self.n = jobs.count
        self.line_count = jobs.line_count
        self.setup_weight = objective_weights.get("setup", 0)
        self.tardiness_weight = objective_weights.get("tardiness", 0)
        self.scale = 1 if jobs.is_integral else FRACTIONAL_TIME_SCALE
        self.setups = (jobs.setups * self.scale).round().astype(int).tolist()
        self.horizon = round(min(jobs.horizon, jobs.max_end_time) * self.scale)
        self.durations = self._scale_times(jobs.table["duration"])
        self.earliest = self._scale_times(jobs.table["earliest"])
        self.latest = self._scale_times(jobs.table["latest"])
        self.due = self._scale_times(jobs.table["due"])
        self.job_weights = jobs.table["weight"].astype(int).tolist()
        self.precedences = jobs.precedence.reduction.tolist() if jobs.precedence else []

    def _scale_times(self, times):
        return np.minimum(times * self.scale, self.horizon).round().astype(int).tolist()

    def encode_routes(self, routes):
        """Return the permutation for the jobs of each line in `routes`. Items from `n` upwards separate the lines."""
        items = []
        for line in range(self.line_count):
            items += routes[line] if line < len(routes) else []
            items.append(self.n + line)
        return np.array(items[:-1])


def build_pyvrp_data(instance):
    model = pyvrp.Model()
    locations = [model.add_location(0, 0) for _ in range(instance.n + 1)]
    model.add_depot(locations[instance.n])
    model.add_vehicle_type(instance.line_count, tw_late=instance.horizon)
    for job in range(instance.n):
        model.add_client(
            locations[job],
            service_duration=instance.durations[job],
            tw_early=instance.earliest[job],
            tw_late=instance.latest[job],
        )
    for tail, row in enumerate(instance.setups):
        for head, setup in enumerate(row):
            model.add_edge(locations[tail], locations[head], setup, setup)
    return model.data()


def run_pyvrp(instance, max_seconds, target, seed):
    """Minimise the total set-up time with PyVRP's default iterated local search."""
    problem_data = build_pyvrp_data(instance)
    start_time = time.perf_counter()

    def should_stop(best_cost):
        return best_cost <= target * instance.scale or time.perf_counter() - start_time > max_seconds

    solution = pyvrp.solve(problem_data, should_stop, seed, collect_stats=False, display=False).best
    seconds = time.perf_counter() - start_time
    if not solution.is_feasible():
        return None, seconds
    routes = [[visit.idx for visit in route if visit.is_client()] for route in solution.routes()]
    return instance.encode_routes(routes), seconds


def build_routing_model(instance, manager, has_soft_windows):
    model = routing.Model(manager)
    costs = [[instance.setup_weight * setup for setup in row] for row in instance.setups]
    model.set_arc_cost_evaluator_of_all_vehicles(model.register_transit_matrix(costs))
    transit_times = [[instance.durations[tail] + setup for setup in row] for tail, row in enumerate(instance.setups)]
    max_time = instance.horizon * SOFT_HORIZON_FACTOR if has_soft_windows else instance.horizon
    model.add_dimension(model.register_transit_matrix(transit_times), max_time, max_time, True, "time")
    dimension = model.get_dimension_or_die("time")
    for job in range(instance.n):
        index = manager.node_to_index(job)
        latest = max_time if has_soft_windows else instance.latest[job]
        dimension.cumul_var(index).set_range(instance.earliest[job], latest)
        if has_soft_windows:
            dimension.set_cumul_var_soft_upper_bound(index, instance.latest[job], LATENESS_WEIGHT)
        if weight := instance.tardiness_weight * instance.job_weights[job]:
            dimension.set_cumul_var_soft_upper_bound(index, max(0, instance.due[job] - instance.durations[job]), weight)
    if has_soft_windows:
        for line in range(instance.line_count):
            dimension.set_cumul_var_soft_upper_bound(model.end(line), instance.horizon, LATENESS_WEIGHT)
    for predecessor, successor in instance.precedences:
        end_time = dimension.cumul_var(manager.node_to_index(predecessor)) + instance.durations[predecessor]
        model.solver.add(end_time <= dimension.cumul_var(manager.node_to_index(successor)))
    return model


def extract_route(model, manager, assignment, line):
    route = []
    index = assignment.value(model.next_var(model.start(line)))
    while not model.is_end(index):
        route.append(manager.index_to_node(index))
        index = assignment.value(model.next_var(index))
    return route


def run_ortools_routing(instance, max_seconds, target, initial_routes=None):
    """Run guided local search, as the OR-Tools manual advises, from `initial_routes` or an insertion heuristic."""
    manager = routing.IndexManager(instance.n + 1, instance.line_count, instance.n)
    # With hard time windows, the insertion heuristic rarely finds a feasible schedule.
    model = build_routing_model(instance, manager, not initial_routes and not instance.tardiness_weight)
    parameters = routing.default_routing_search_parameters()
    parameters.first_solution_strategy = enums_pb2.FirstSolutionStrategy.PARALLEL_CHEAPEST_INSERTION
    parameters.local_search_metaheuristic = enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    parameters.time_limit.FromMilliseconds(round(1000 * max_seconds))

    def stop_at_target():
        if model.cost_var().max() <= target * instance.scale:
            model.solver.finish_current_search()

    model.add_at_solution_callback(stop_at_target)
    model.close_model_with_parameters(parameters)
    initial_assignment = None
    if initial_routes:
        index_routes = [[manager.node_to_index(job) for job in route] for route in initial_routes]
        initial_assignment = model.read_assignment_from_routes(index_routes, True)
    start_time = time.perf_counter()
    if initial_assignment:
        assignment = model.solve_from_assignment_with_parameters(initial_assignment, parameters)
    else:
        assignment = model.solve_with_parameters(parameters)
    seconds = time.perf_counter() - start_time
    if not assignment:
        return None, seconds
    routes = [extract_route(model, manager, assignment, line) for line in range(instance.line_count)]
    return instance.encode_routes(routes), seconds


class CircuitModel:
    """A CP-SAT model of the lines as circuits through the depot, without the arcs that the constraints exclude."""

    def __init__(self, instance, initial_routes, initial_start_times):
        self.instance = instance
        self.model = cp_model.CpModel()
        # If precedence is the only constraint on time, ranks replace the start times.
        self.uses_times = bool(instance.tardiness_weight) or instance.line_count > 1
        self.durations = instance.durations if self.uses_times else [1] * instance.n
        self.starts = [
            self.model.new_int_var(instance.earliest[job], instance.latest[job] if self.uses_times else instance.n, "")
            for job in range(instance.n)
        ]
        self.arcs = self._add_arcs()
        self._add_circuits()
        for predecessor, successor in instance.precedences:
            self.model.add(self.starts[successor] >= self.starts[predecessor] + self.durations[predecessor])
        setup_time = sum(instance.setups[tail][head] * literal for (tail, head), literal in self.arcs.items())
        cost = instance.setup_weight * setup_time
        if instance.tardiness_weight:
            for job in range(instance.n):
                tardiness = self._add_tardiness(job, initial_start_times)
                cost += instance.tardiness_weight * instance.job_weights[job] * tardiness
        if initial_routes:
            self._hint_arcs(initial_routes)
        self.model.minimize(cost)

    def _add_arcs(self):
        """Return the literal of each permitted arc (tail, head), and make it imply the delay between their starts."""
        instance = self.instance
        depot = instance.n
        forbidden_arcs = {(successor, predecessor) for predecessor, successor in instance.precedences}
        arcs = {}
        for tail, head in itertools.permutations(range(instance.n + 1), 2):
            delay = 0 if tail == depot else self.durations[tail]
            if self.uses_times:
                delay += instance.setups[tail][head]
            misses_window = self.uses_times and instance.earliest[tail] + delay > instance.latest[head]
            if misses_window or (tail, head) in forbidden_arcs:
                continue
            literal = self.model.new_bool_var("")
            arcs[tail, head] = literal
            if self.uses_times or head != depot:
                tail_start = 0 if tail == depot else self.starts[tail]
                head_start = instance.horizon if head == depot else self.starts[head]
                self.model.add(head_start >= tail_start + delay).only_enforce_if(literal)
        return arcs

    def _add_circuits(self):
        depot = self.instance.n
        arcs = [(tail, head, literal) for (tail, head), literal in self.arcs.items()]
        if self.instance.line_count == 1:
            self.model.add_circuit(arcs)
            return
        node_count = depot + 1  # `add_multiple_circuit` requires the depot to be node 0.
        self.model.add_multiple_circuit(
            [((tail + 1) % node_count, (head + 1) % node_count, literal) for tail, head, literal in arcs]
        )
        self.model.add(sum(literal for tail, _, literal in arcs if tail == depot) <= self.instance.line_count)

    def _add_tardiness(self, job, initial_start_times):
        duration = self.instance.durations[job]
        due = self.instance.due[job]
        tardiness = self.model.new_int_var(0, self.instance.horizon + abs(due), "")
        self.model.add(tardiness >= self.starts[job] + duration - due)
        if initial_start_times:
            self.model.add_hint(self.starts[job], initial_start_times[job])
            self.model.add_hint(tardiness, max(0, initial_start_times[job] + duration - due))
        return tardiness

    def _hint_arcs(self, routes):
        depot = self.instance.n
        used_arcs = {arc for route in routes for arc in itertools.pairwise([depot, *route, depot])}
        for arc, literal in self.arcs.items():
            self.model.add_hint(literal, arc in used_arcs)

    def extract_routes(self, solver):
        depot = self.instance.n
        used_arcs = [arc for arc, literal in self.arcs.items() if solver.value(literal)]
        successors = dict(used_arcs)
        routes = [[head] for tail, head in used_arcs if tail == depot]
        for route in routes:
            while successors[route[-1]] != depot:
                route.append(successors[route[-1]])
        return routes


def run_cp_sat(instance, max_seconds, target, seed, initial_routes=None, initial_start_times=None):
    circuits = CircuitModel(instance, initial_routes, initial_start_times)

    class TargetCallback(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            if self.objective_value <= target * instance.scale:
                self.stop_search()

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max_seconds
    solver.parameters.random_seed = seed
    solver.parameters.num_workers = CP_SAT_WORKER_COUNT
    if solver.solve(circuits.model, TargetCallback()) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, solver.wall_time
    return instance.encode_routes(circuits.extract_routes(solver)), solver.wall_time
