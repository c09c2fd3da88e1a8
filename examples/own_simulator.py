"""Ask and tell, around a noisy simulator whose runs end at different times, and sometimes fail."""

import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import numpy as np
from _shared import parse_arguments

from coinac import PermutationProblem, Search

WORKER_COUNT = 8
SHELF_COORDINATES = np.array([(7 * k % 11, 5 * k % 13) for k in range(15)])


def simulate_picking(order):
    """Return the seconds that a crane needs to visit the shelves in `order`. Replace this with your simulator."""
    rng = np.random.default_rng()
    time.sleep(rng.uniform(0, 0.002))
    if rng.random() < 0.02:
        raise RuntimeError("the simulator crashed")
    moves = abs(np.diff(SHELF_COORDINATES[order], axis=0, prepend=[(0, 0)])) * (1, 2)
    return (moves.max(axis=1) * rng.uniform(0.7, 1.3, len(order))).sum()


args = parse_arguments(__doc__)
search = Search(PermutationProblem(15, noisy=True), seed=1)
order_by_future = {}
with ThreadPoolExecutor(WORKER_COUNT) as pool:
    while search.evaluations < (600 if args.quick else 4000):
        for order in search.ask(WORKER_COUNT - len(order_by_future)):
            order_by_future[pool.submit(simulate_picking, order)] = order
        for future in wait(order_by_future, return_when=FIRST_COMPLETED).done:
            order = order_by_future.pop(future)
            if not future.exception():  # a solution whose value is never told does not block the search
                search.tell([future.result()], solutions=[order])

result = search.result()
print(f"{result}\nPick in this order: {result.best.tolist()}")
