"""A whole generation of `COIN.paper()`, compared with sampling alone by a compiled roulette wheel."""

from statistics import median

import numpy as np
from harness import Row, format_duration, import_cython_module, print_sections, time_call
from instances import make_uniform_tsp

from coinac import COIN, Search

GENERATION_COUNT = 200


def compare_with_roulette_wheel():
    baseline = import_cython_module("coin_baseline")
    for city_count in (24, 100, 500):
        problem = make_uniform_tsp(city_count)
        search = Search(problem, COIN.paper(), seed=1000, threads=1)
        tours = np.empty((400, city_count), np.int64)
        coinac_seconds = []
        baseline_seconds = []
        for generation in range(GENERATION_COUNT):
            if generation % 10 == 0:  # The baseline samples the matrices that the search learns.
                baseline_seconds.append(time_call(baseline.sample_tours, search.model, tours).seconds)
            coinac_seconds.append(time_call(search.step).seconds)
        assert (np.sort(tours) == np.arange(city_count)).all()
        assert problem(search.result().best) == search.value
        yield Row(
            f"A `COIN.paper()` generation of 400, {city_count} cities, one thread",
            format_duration(median(coinac_seconds)),
            f"roulette, sampling alone: {format_duration(median(baseline_seconds))}",
            f"{median(baseline_seconds) / median(coinac_seconds):.1f}× faster",
        )


def time_median_step(search):
    return median(time_call(search.step).seconds for _ in range(15))


def measure_thread_scaling():
    problem = make_uniform_tsp(500)
    algorithm = COIN.paper(population=4000)
    serial_search = Search(problem, algorithm, seed=1000, threads=1)
    parallel_search = Search(problem, algorithm, seed=1000, threads=2)
    serial_seconds = time_median_step(serial_search)
    parallel_seconds = time_median_step(parallel_search)
    assert (serial_search.model == parallel_search.model).all()
    yield Row(
        "The same with 4,000 tours of 500, two threads",
        format_duration(parallel_seconds),
        f"one: {format_duration(serial_seconds)}",
        f"{serial_seconds / parallel_seconds:.2f}× faster",
    )


SECTIONS = {"roulette": compare_with_roulette_wheel, "threads": measure_thread_scaling}

if __name__ == "__main__":
    print_sections(SECTIONS)
