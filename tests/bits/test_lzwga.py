import numpy as np
import pytest

from coinac import Search, solve
from coinac._kernels import lzw
from coinac.bits import LZWGA, OneMax
from tests.helpers import get_search_state


def decompress_lzw(codes, n):
    """Decode LZW with an explicit dictionary."""
    dictionary = ["0", "1"]
    output = ""
    previous = None
    for code in codes:
        if previous is not None:
            entry = dictionary[code] if code < len(dictionary) else previous
            dictionary.append(previous + entry[0])
        previous = dictionary[code]
        output += previous
    return output[:n].ljust(n, "0")


@pytest.mark.parametrize(("n", "genes"), [(1, 1), (64, 64), (130, 10), (1000, 300), (20_000, 200)])
def test_lzwga_decoding_matches_reference(n, genes):
    search = Search(OneMax(n), LZWGA(genes=genes), seed=1)
    for generation in range(600):
        if generation % 100 == 0:
            batch = get_search_state(search).strategy.sample(get_search_state(search).generation_seed)
            assert (batch.genomes <= np.arange(1, genes + 1)).all()
            for codes, string in zip(batch.genomes.tolist(), batch, strict=True):
                assert "".join(map(str, string.to_array())) == decompress_lzw(codes, n)
        search.step()


def test_lzwga_solves_one_max_with_short_genome():
    result = solve(OneMax(10**5), LZWGA(), seed=1)
    assert result.optimal
    assert len(result.model) < 13_000
    assert decompress_lzw(result.model, 10**5) == "1" * 10**5


@pytest.mark.parametrize(("cancelled", "expected"), [(0, 0b1111), (1, 0)])
def test_lzw_decode_stops_when_cancelled(cancelled, expected):
    words = np.empty((1, 1), dtype=np.uint64)
    lzw.decode_genomes(np.ones((1, 4), np.uint32), 4, words, np.empty(4, np.uint32), np.array([cancelled], np.uint8))
    assert words[0, 0] == expected
