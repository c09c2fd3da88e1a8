"""EDAAC's Figure 1 and Table I: decoding (p, c) = (0.4, 0.6) into four bits."""

import matplotlib.pyplot as plt
from _shared import parse_arguments

from coinac import decode

args = parse_arguments(__doc__)
p = 0.4
c = 0.6
PAPER = ["0 0.4 1 -> 1", "0.4 0.64 1 -> 0", "0.4 0.496 0.64 -> 1", "0.496 0.5536 0.64 -> 1"]

figure, ax = plt.subplots(figsize=(7, 3), layout="constrained")
print("| Start | Center | End | Output | Paper |\n|---|---|---|---|---|")
start = 0.0
end = 1.0
for step, (bit, paper_row) in enumerate(zip(decode(p, c, 4).to_array(), PAPER, strict=True), 1):
    center = start + (end - start) * p
    print(f"| {start:.6f} | {center:.6f} | {end:.6f} | {bit} | {paper_row} |")
    for part_bit, (low, high) in enumerate([(start, center), (center, end)]):
        ax.barh(step, high - low, left=low, color="0.7" if part_bit == bit else "white", edgecolor="black")
        ax.text(low + 0.012, step, part_bit, va="center")
    if bit:
        start = center
    else:
        end = center
print(f"\n{decode(p, c, 4)}; the paper has 1011")

ax.axvline(c, color="black", linestyle="--")
ax.set(xlabel=f"interval; the part that holds c = {c} is shaded", ylabel="bit", yticks=[1, 2, 3, 4])
ax.set(xlim=(0, 1), ylim=(4.6, 0.4), title=f"Decoding (p, c) = ({p}, {c})")
figure.savefig(args.out / "edaac_decoding.png")
