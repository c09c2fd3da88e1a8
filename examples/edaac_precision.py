"""EDAAC's Figures 8 and 9: how many bits a genome decodes to before its precision is exhausted."""

import decimal
import random
from statistics import mean, median

import matplotlib.pyplot as plt
from _shared import parse_arguments

args = parse_arguments(__doc__)
sample_count = 100 if args.quick else 5000
rng = random.Random(1)


def count_decodable_bits(p, c):
    """Run the decoder of the paper's Figure 2 in the numeric type of `p` and `c` until the interval cannot split."""
    start = 0
    center = p
    end = 1
    bit_count = 0
    while start < center < end:
        if c < center:
            end = center
        else:
            start = center
        center = start + (end - start) * p
        bit_count += 1
    return bit_count


def sample_decimal(digits):
    return decimal.Decimal(rng.randrange(10**digits)).scaleb(-digits)


print("| p | Mean bits | Median |\n|---|---|---|")
mean_bits_by_p = []
for decile in range(10):
    lengths = [count_decodable_bits((decile + rng.random()) / 10, rng.random()) for _ in range(sample_count)]
    mean_bits_by_p.append(mean(lengths))
    print(f"| {decile / 10:.1f} to {(decile + 1) / 10:.1f} | {mean_bits_by_p[-1]:.0f} | {median(lengths):.0f} |")

figure, ax = plt.subplots(figsize=(6, 4), layout="constrained")
ax.bar([decile / 10 for decile in range(10)], mean_bits_by_p, 0.1, align="edge", color="0.6", edgecolor="black")
ax.set(xlabel="p", ylabel="mean decodable bits", xlim=(0, 1), title="Decodable bits of two doubles")
figure.savefig(args.out / "edaac_bits_by_p.png")

print("\n| Digits | Mean bits | Bits a digit | Paper |\n|---|---|---|---|")
mean_bits_by_digits = {}
for digits in (10, 20, 40, 80):
    with decimal.localcontext(prec=digits):
        genomes = [(sample_decimal(digits), sample_decimal(digits)) for _ in range(sample_count)]
        mean_bits = mean(count_decodable_bits(p, c) for p, c in genomes)
    mean_bits_by_digits[digits] = mean_bits
    print(f"| {digits} | {mean_bits:.0f} | {mean_bits / digits:.1f} | about 10 |")
print(f"| 16 (a double) | {mean(mean_bits_by_p):.0f} | {mean(mean_bits_by_p) / 16:.1f} | |")

figure, ax = plt.subplots(figsize=(6, 4), layout="constrained")
ax.plot(mean_bits_by_digits.keys(), mean_bits_by_digits.values(), "o-", color="black", label="decimal numbers")
ax.plot(16, mean(mean_bits_by_p), "s", color="white", markeredgecolor="black", label="doubles")
ax.plot([0, 80], [0, 800], ":", color="0.4", label="the paper: about 10 bits a digit")
ax.set(xlabel="decimal digits", ylabel="mean decodable bits", title="Decodable bits by precision")
ax.legend()
figure.savefig(args.out / "edaac_bits_by_precision.png")
