# A schedule is stored as one sequence of items: the jobs of each line, with a separator before and after each line.
# Every separator is the item `job_count`. A position indexes that sequence, and cut p lies between positions p - 1
# and p.

cimport cython
from libc.stdint cimport int32_t, int64_t

cdef struct Job:
    double duration
    double earliest, latest  # hard bounds on the start time
    double due  # soft bound on the finish time
    double weight  # in the tardiness and the flow time

cdef struct Totals:
    double setup, makespan, tardiness, flow_time
    double lateness  # total violation of the latest start times and the horizon

cdef struct Times:
    double arrival  # the end of the job's set-up
    double start, finish


@cython.final
cdef class Schedule:
    cdef int32_t job_count, line_count, position_count
    cdef const Job[::1] jobs  # by item; the separator's latest start time is the horizon
    cdef const double[:, ::1] setups  # by pair of items
    # The precedence graph in CSR form: job j's successors are at [successor_offsets[j], successor_offsets[j + 1]).
    cdef const int64_t[::1] successors, successor_offsets, predecessors, predecessor_offsets
    cdef double tolerance  # the rounding error by which a time may exceed its bound
    cdef bint is_coupled  # a job may have a predecessor that is not earlier on the same line

    cdef int32_t[::1] items  # by position
    cdef int32_t[::1] positions  # by job
    cdef int32_t[::1] line_indices  # by position; a separator belongs to the line that it ends
    cdef int32_t[::1] separator_positions  # line k lies between entries k and k + 1

    # Outputs of `simulate`.
    cdef Times[::1] times  # by position
    cdef int32_t[::1] topological_order  # the positions from 1 on, each after all that it depends on
    cdef Totals totals

    # Scratch space of `simulate`.
    cdef int32_t[::1] unfinished_predecessor_counts  # by item
    cdef int32_t[::1] next_positions, is_blocked  # by line
    cdef int32_t[::1] runnable_lines  # a stack

    cdef void load_order(self, const int64_t* order) noexcept nogil
    cdef void store_order(self, int64_t* order) noexcept nogil
    cdef void rebuild_indices(self) noexcept nogil
    cdef bint simulate(self) noexcept nogil


cdef inline double get_setup(Schedule schedule, int32_t from_position, int32_t to_position) noexcept nogil:
    """Return the set-up time between the items at two positions."""
    return schedule.setups[schedule.items[from_position], schedule.items[to_position]]


cdef inline double get_departure_time(Schedule schedule, int32_t position) noexcept nogil:
    """Return the time at which the set-up after `position` starts. A separator opens the next line at time 0."""
    return schedule.times[position].finish if schedule.items[position] < schedule.job_count else 0


cdef inline int32_t get_line_start(Schedule schedule, int32_t position) noexcept nogil:
    """Return the first position of the line that contains `position`."""
    return schedule.separator_positions[schedule.line_indices[position]] + 1


cdef inline int32_t get_line_end(Schedule schedule, int32_t position) noexcept nogil:
    """Return the position of the separator that ends the line that contains `position`."""
    return schedule.separator_positions[schedule.line_indices[position] + 1]


cdef inline double get_line_finish_time(Schedule schedule, int32_t line) noexcept nogil:
    """Return the time at which `line` ends, including its last set-up."""
    return schedule.times[schedule.separator_positions[line + 1]].finish


cdef inline int32_t find_cut_at_time(Schedule schedule, int32_t line, double time) noexcept nogil:
    """Return the cut before the first job of `line` that finishes after `time`, by binary search."""
    cdef int32_t low = schedule.separator_positions[line] + 1
    cdef int32_t high = schedule.separator_positions[line + 1]
    cdef int32_t middle
    while low < high:
        middle = (low + high) // 2
        if schedule.times[middle].finish > time:
            high = middle
        else:
            low = middle + 1
    return low
