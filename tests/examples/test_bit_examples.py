import pytest

BLOCK_SIZES = ("8", "16", "32", "64")


def parse_table_rows(output):
    """Return the rows of all Markdown tables in `output`, as lists of cells."""
    rows = (line for line in output.splitlines() if line.startswith("| "))
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def list_figure_names(output_directory):
    return {path.stem for path in output_directory.glob("*.png") if path.stat().st_size > 5000}


def test_edaac_decoding_matches_paper(run_example, tmp_path):
    assert [row[:4] for row in parse_table_rows(run_example("edaac_decoding"))[1:]] == [
        ["0.000000", "0.400000", "1.000000", "1"],
        ["0.400000", "0.640000", "1.000000", "0"],
        ["0.400000", "0.496000", "0.640000", "1"],
        ["0.496000", "0.553600", "0.640000", "1"],
    ]
    assert list_figure_names(tmp_path) == {"edaac_decoding"}


@pytest.mark.parametrize("name", ["edaac_onemax", "edaac_billion"])
def test_edaac_onemax_succeeds_in_few_generations(name, run_example, tmp_path):
    cell_by_heading = {row[0]: row[1] for row in parse_table_rows(run_example(name))}
    assert cell_by_heading["Success"] == "100%"
    assert 5 < float(cell_by_heading["Generations"]) < 25
    assert list_figure_names(tmp_path) == {name}


def test_edaac_royal_road_succeeds_for_all_block_sizes(run_example, tmp_path):
    rows = parse_table_rows(run_example("edaac_royal_road"))[1:]
    assert [row[:2] for row in rows] == [[block_size, "100%"] for block_size in BLOCK_SIZES]
    assert list_figure_names(tmp_path) == {"edaac_royal_road"}


def test_edaac_trap_succeeds_with_restarts(run_example, tmp_path):
    rows = parse_table_rows(run_example("edaac_trap"))
    assert rows[1][:2] == ["8", "100%"]
    assert [row[:2] for row in rows[-4:]] == [[block_size, "100%"] for block_size in BLOCK_SIZES]
    assert list_figure_names(tmp_path) == {"edaac_trap"}


def test_edaac_precision_decodes_most_bits_at_extreme_p(run_example, tmp_path):
    rows = parse_table_rows(run_example("edaac_precision"))
    means = [float(row[1]) for row in rows[1:11]]
    assert min(means[0], means[-1]) > 2 * means[5] > 100
    assert [float(row[2]) > 5 for row in rows[12:]] == [True] * 5  # the mean has no useful upper bound
    assert list_figure_names(tmp_path) == {"edaac_bits_by_p", "edaac_bits_by_precision"}


def test_which_bit_algorithm_reports_expected_solvers(run_example):
    pytest.importorskip("ioh")
    header, *rows = parse_table_rows(run_example("which_bit_algorithm"))
    solvers_by_problem = {
        row[0].split(",")[0]: {name for name, cell in zip(header, row, strict=True) if "1/1" in cell} for row in rows
    }
    assert "EDAAC()" in solvers_by_problem["All ones"]
    assert "RunLengthEDA()" in solvers_by_problem["20 switches"]
    assert "CompactGA()" in solvers_by_problem["Random"] & solvers_by_problem["PBO OneMax"]
    assert "EDAAC()" not in solvers_by_problem["Random"]


def test_feature_selection_scores_close_to_greedy_selector(run_example):
    pytest.importorskip("sklearn")
    greedy_score, coinac_score = (float(line.split()[3]) for line in run_example("feature_selection").splitlines())
    assert 0 < 0.8 * greedy_score < coinac_score <= 1
