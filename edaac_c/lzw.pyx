"""LZWGA (Kunasol, Suwannik and Chongstitvatana): LZW decoding into packed words, and variation of the codes.

Codes 0 and 1 are literal bits. Dictionary entry 2 + i is the output of gene i followed by the next bit. So the output
serves as the dictionary, and decoding a gene copies an earlier range of it.
"""

from libc.math cimport exp, log
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .cancellation cimport CancellationFlag
from .random_streams cimport draw_integer, draw_uniform, seed_stream
from .words cimport count_words, make_last_word_mask

cdef enum:
    LITERAL_COUNT = 2


# `read_bits` and `write_bits` take 1 to 64 bits. They shift in two steps, since a shift by 64 is undefined.

cdef inline uint64_t read_bits(const uint64_t* words, int64_t position, int64_t bit_count) noexcept nogil:
    cdef uint64_t bits = words[position >> 6] >> (position & 63)
    bits |= words[(position + bit_count - 1) >> 6] << 1 << (63 - (position & 63))
    return bits & make_last_word_mask(bit_count)


cdef inline void write_bits(uint64_t* words, int64_t position, int64_t bit_count, uint64_t bits) noexcept nogil:
    words[position >> 6] |= bits << (position & 63)
    words[(position + bit_count - 1) >> 6] |= bits >> 1 >> (63 - (position & 63))


cdef void decode_genome(
    const uint32_t* codes,
    int64_t gene_count,
    int64_t n,
    uint64_t* words,
    uint32_t* gene_starts,
    CancellationFlag* cancelled,
) noexcept nogil:
    cdef int64_t position = 0
    cdef int64_t gene, source_gene, source_position, remaining_bits, bit_count
    memset(words, 0, count_words(n) * sizeof(uint64_t))
    for gene in range(gene_count):
        if position == n or cancelled[0]:
            return
        gene_starts[gene] = position
        if codes[gene] < <uint32_t>LITERAL_COUNT:
            write_bits(words, position, 1, codes[gene])
            position += 1
            continue
        source_gene = codes[gene] - LITERAL_COUNT
        source_position = gene_starts[source_gene]
        remaining_bits = min(gene_starts[source_gene + 1] - source_position + 1, n - position)
        while remaining_bits:
            # The newest entry ends with a bit that is not yet written, so a copy must not read past `position`.
            bit_count = min(remaining_bits, 64, position - source_position)
            write_bits(words, position, bit_count, read_bits(words, source_position, bit_count))
            source_position += bit_count
            position += bit_count
            remaining_bits -= bit_count


def decode_genomes(
    const uint32_t[:, ::1] genomes,
    int64_t n,
    uint64_t[:, ::1] rows,
    uint32_t[::1] scratch,
    const uint8_t[::1] cancellation_flag,
):
    """Decode each genome into a row of words. Gene i must be in [0, i + 1], and `scratch` needs an entry per gene.

    Output past n bits is truncated. If it is shorter, or the call is cancelled, the remaining bits are 0.
    """
    cdef CancellationFlag* cancelled = <CancellationFlag*>&cancellation_flag[0]
    cdef int64_t row
    with nogil:
        for row in range(genomes.shape[0]):
            decode_genome(&genomes[row, 0], genomes.shape[1], n, &rows[row, 0], &scratch[0], cancelled)


cdef inline uint32_t draw_code(uint64_t* random_state, int64_t gene) noexcept nogil:
    return draw_integer(random_state, LITERAL_COUNT + gene)


cdef inline int64_t draw_log_uniform(uint64_t* random_state, int64_t bound) noexcept nogil:
    """Return an integer k in [0, bound) such that k + 1 is log-uniform."""
    return min(<int64_t>exp(draw_uniform(random_state) * log(bound + 1.0)), bound) - 1


def randomize_genomes(uint32_t[:, ::1] genomes, uint64_t seed, int64_t first_stream):
    """Fill `genomes` with uniformly random codes. Row i uses the random stream `first_stream + i` of `seed`."""
    cdef int64_t row, gene
    cdef uint64_t random_state
    with nogil:
        for row in range(genomes.shape[0]):
            random_state = seed_stream(seed, first_stream + row)
            for gene in range(genomes.shape[1]):
                genomes[row, gene] = draw_code(&random_state, gene)


def breed_children(
    const uint32_t[:, ::1] population,
    const int64_t[:, ::1] parents,
    uint32_t[:, ::1] children,
    int max_mutations,
    uint64_t seed,
    int64_t first_stream,
):
    """Make each child by one-point crossover of a pair of `parents`, then redraw 1 to `max_mutations` ranges of genes.

    Later genes copy the output of earlier ones, so early genes are changed more often, and in shorter ranges. Child i
    uses the random stream `first_stream + i` of `seed`.
    """
    cdef int64_t gene_count = population.shape[1]
    cdef int64_t row, cut, start, length, gene
    cdef uint64_t random_state
    with nogil:
        for row in range(children.shape[0]):
            random_state = seed_stream(seed, first_stream + row)
            cut = draw_log_uniform(&random_state, gene_count)
            memcpy(&children[row, 0], &population[parents[row, 0], 0], cut * sizeof(uint32_t))
            memcpy(&children[row, cut], &population[parents[row, 1], cut], (gene_count - cut) * sizeof(uint32_t))
            for _ in range(1 + draw_integer(&random_state, max_mutations)):
                start = draw_log_uniform(&random_state, gene_count)
                length = 1 + draw_log_uniform(&random_state, start + 1)
                for gene in range(start, min(start + length, gene_count)):
                    children[row, gene] = draw_code(&random_state, gene)
