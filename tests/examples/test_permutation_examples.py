import re

import pytest


def find_numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def test_coin_table_2_reports_both_algorithms(run_example):
    output = run_example("coin_table_2")
    assert "| I, 9 cities | COIN.paper() | 8.0 of 8 | 8 |" in output
    assert output.count("GreedyGA()") == 5


def test_coin_optimal_tours_finds_all_optima(run_example, tmp_path):
    assert "8 tours of length 9.414" in run_example("coin_optimal_tours")
    assert (tmp_path / "coin_tours_I.png").exists()


def test_coin_matrix_row_maxima_increase(run_example, tmp_path):
    row_maxima = find_numbers(r"has ([\d.]+)", run_example("coin_matrix"))
    assert (row_maxima[0], row_maxima) == (round(1 / 23, 3), sorted(set(row_maxima)))
    assert (tmp_path / "coin_matrix.png").exists()


def test_coin_negative_update_writes_table_and_figure(run_example, tmp_path):
    assert "| I | 8 | 8.0 ± 0.0 |" in run_example("coin_negative_update")
    assert (tmp_path / "coin_negative_update.png").exists()


def test_sequencing_example_improves_on_due_date_order(run_example):
    output = run_example("own_sequencing").replace(",", "")
    assert find_numbers(r"Best found: +(\d+)", output) < find_numbers(r"By due date: (\d+)", output)
    assert output.count("done at") == 24
    assert output.index("order 103") < output.index("order 102")


def test_queens_example_finds_all_solutions(run_example):
    assert "Optimum:     0\nSolutions:   4" in run_example("own_queens")


def test_seating_example_prints_distinct_seatings(run_example):
    seatings = run_example("own_seating").partition("\n\n")[2].splitlines()
    assert len(seatings) == len(set(seatings)) > 1


def test_simulator_example_prints_permutation(run_example):
    assert sorted(find_numbers(r"\d+", run_example("own_simulator").splitlines()[-1])) == list(range(15))


def test_pymoo_example_outperforms_pymoo_ga(run_example):
    pytest.importorskip("pymoo")
    coin_length, pymoo_length = find_numbers(r"([\d.]+) in", run_example("own_pymoo"))
    assert coin_length < pymoo_length
