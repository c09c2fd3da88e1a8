"""Application of the two moves on a schedule: swapping two blocks, and reversing one."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memmove

import numpy as np

from .hashing cimport hash_edge
from .random_streams cimport draw_integer
from .schedule cimport Schedule
from .schedule_move_costs cimport MoveCosts, Weights, compute_penalised_cost, sum_criteria
from .schedule_screening cimport Block
from .trajectory cimport Trajectory, reserve_elite_slot

cdef enum:  # for each position, in the units of `MoveCosts.work`
    SIMULATION_WORK = 3
    COUPLED_SIMULATION_WORK = 8
    UNDO_WORK = 6

cdef double RELATIVE_TOLERANCE = 1e-13  # the rounding error of a cost
cdef double ABSOLUTE_TOLERANCE = 1e-300  # lets ties pass a strict comparison when the cost is 0


cdef class MoveApplier:
    """Applies moves to a schedule, offers the results to the archive, and tracks the active cuts."""

    def __init__(self, MoveCosts costs, Trajectory trajectory, objective_weights):
        self.costs = costs
        self.schedule = costs.schedule
        self.trajectory = trajectory
        setup, makespan, tardiness, flow_time = objective_weights
        self.objective_weights = Weights(setup, makespan, tardiness, flow_time, costs.weights.lateness)
        self.active_cut_ids = np.empty(self.schedule.position_count, np.int32)
        self.is_active = np.zeros(self.schedule.position_count, np.uint8)
        self.swap_buffer = np.empty(self.schedule.position_count, np.int32)

    cdef bint recompute_schedule(self) noexcept nogil:
        """Update all derived state after a change to the schedule or the weights. Return False on a deadlock."""
        if not simulate_and_offer(self):
            return False
        update_move_costs(self)
        return True

    cdef void apply_swap(self, Block left, Block right) noexcept nogil:
        """Swap two blocks, either of which may be empty, without simulating the result."""
        swap_blocks(self, left, right)
        activate_swap_cuts(self, left, right)

    cdef bint try_swap(self, Block left, Block right) noexcept nogil:
        """Swap two blocks if that lowers the cost, and return whether it did."""
        swap_blocks(self, left, right)
        if commit_if_improved(self):
            activate_swap_cuts(self, left, right)
            return True
        swap_blocks(
            self,
            Block(left.start, left.start + right.stop - right.start),
            Block(right.stop - (left.stop - left.start), right.stop),
        )
        self.schedule.simulate()
        return False

    cdef bint try_reversal(self, Block block) noexcept nogil:
        """Reverse `block` if that lowers the cost, and return whether it did."""
        reverse_block(self.schedule, block)
        if commit_if_improved(self):
            self.activate_cut(block.start)
            self.activate_cut(block.stop)
            return True
        reverse_block(self.schedule, block)
        self.schedule.simulate()
        return False

    cdef void activate_cut(self, int32_t cut) noexcept nogil:
        cdef int32_t cut_id = self.schedule.items[cut]
        if cut_id == self.schedule.job_count:
            cut_id += self.schedule.line_indices[cut]
        if not self.is_active[cut_id]:
            self.is_active[cut_id] = True
            self.active_cut_ids[self.active_count] = cut_id
            self.active_count += 1

    cdef void activate_all_cuts(self) noexcept nogil:
        cdef int32_t cut
        for cut in range(1, self.schedule.position_count):
            self.activate_cut(cut)

    cdef void deactivate_all_cuts(self) noexcept nogil:
        while self.active_count:
            self.active_count -= 1
            self.is_active[self.active_cut_ids[self.active_count]] = False

    cdef int32_t pop_random_cut(self) noexcept nogil:
        """Deactivate a random active cut, and return it."""
        cdef int32_t index = draw_integer(&self.trajectory.random, self.active_count)
        cdef int32_t cut_id = self.active_cut_ids[index]
        self.active_count -= 1
        self.active_cut_ids[index] = self.active_cut_ids[self.active_count]
        self.is_active[cut_id] = False
        if cut_id < self.schedule.job_count:
            return self.schedule.positions[cut_id]
        return self.schedule.separator_positions[cut_id - self.schedule.job_count + 1]


cdef void swap_blocks(MoveApplier applier, Block left, Block right) noexcept nogil:
    cdef int32_t* items = &applier.schedule.items[0]
    cdef int32_t* buffer = &applier.swap_buffer[0]
    cdef int32_t left_length = left.stop - left.start
    cdef int32_t gap_length = right.start - left.stop
    cdef int32_t right_length = right.stop - right.start
    memcpy(buffer, items + left.start, (right.stop - left.start) * sizeof(int32_t))
    memmove(items + left.start, items + right.start, right_length * sizeof(int32_t))
    memcpy(items + left.start + right_length, buffer + left_length, gap_length * sizeof(int32_t))
    memcpy(items + right.stop - left_length, buffer, left_length * sizeof(int32_t))
    applier.schedule.rebuild_indices()


cdef void activate_swap_cuts(MoveApplier applier, Block left, Block right) noexcept nogil:
    """Activate the cuts at both ends of two swapped blocks. `left` and `right` are their positions before the swap."""
    applier.activate_cut(left.start)
    applier.activate_cut(left.start + right.stop - right.start)
    applier.activate_cut(right.stop - (left.stop - left.start))
    applier.activate_cut(right.stop)


cdef void reverse_block(Schedule schedule, Block block) noexcept nogil:
    cdef int32_t* items = &schedule.items[0]
    cdef int32_t i
    for i in range((block.stop - block.start) // 2):
        items[block.start + i], items[block.stop - 1 - i] = items[block.stop - 1 - i], items[block.start + i]
    schedule.rebuild_indices()


cdef bint commit_if_improved(MoveApplier applier) noexcept nogil:
    """Return whether the move just applied lowers the cost. If it does not, the caller must undo it."""
    if simulate_and_offer(applier) and compute_penalised_cost(applier.costs) < applier.cost * (1 - RELATIVE_TOLERANCE):
        update_move_costs(applier)
        return True
    applier.costs.work += UNDO_WORK * applier.schedule.position_count
    return False


cdef inline uint64_t hash_schedule(Schedule schedule) noexcept nogil:
    """Hash the edges of the schedule. All separators map to one dummy item, since the lines are interchangeable."""
    cdef int64_t dummy_item = schedule.position_count - 2
    cdef int64_t previous_item = dummy_item
    cdef int64_t item
    cdef uint64_t schedule_hash = 0
    cdef int32_t position
    for position in range(1, schedule.position_count):
        item = schedule.items[position] if schedule.items[position] < schedule.job_count else dummy_item
        schedule_hash += hash_edge(previous_item, item, False)
        previous_item = item
    return schedule_hash


cdef bint simulate_and_offer(MoveApplier applier) noexcept nogil:
    """Simulate the schedule, and offer it to the archive if it is feasible. Return False on a deadlock."""
    cdef int32_t work_per_position = COUPLED_SIMULATION_WORK if applier.schedule.is_coupled else SIMULATION_WORK
    cdef int64_t* slot
    applier.costs.work += applier.schedule.position_count * work_per_position
    if not applier.schedule.simulate():
        return False
    cdef double objective_cost = sum_criteria(&applier.objective_weights, &applier.schedule.totals)
    if not applier.schedule.totals.lateness and objective_cost <= applier.trajectory.threshold:
        slot = reserve_elite_slot(applier.trajectory, objective_cost, hash_schedule(applier.schedule))
        if slot:
            applier.schedule.store_order(slot)
    return True


cdef void update_move_costs(MoveApplier applier) noexcept nogil:
    """Update `costs`, `cost`, `max_delta` and `max_setup_delta` from the simulated schedule."""
    applier.costs.update()
    applier.cost = compute_penalised_cost(applier.costs)
    cdef double tolerance = RELATIVE_TOLERANCE * applier.cost
    if applier.is_probing:
        applier.max_delta = max(0.0, applier.trajectory.threshold - applier.cost) + tolerance + ABSOLUTE_TOLERANCE
    else:
        applier.max_delta = -tolerance

    # The cost of the set-ups cannot rise by more than all other costs can fall.
    cdef double setup_weight = applier.costs.weights.setup
    cdef double other_costs = applier.cost - setup_weight * applier.schedule.totals.setup
    applier.max_setup_delta = (other_costs + applier.max_delta) / setup_weight if setup_weight else INFINITY
    if not (applier.schedule.totals.lateness or applier.is_probing):
        applier.max_setup_delta = min(applier.max_setup_delta, applier.heuristic_max_setup_delta)
