"""The subcommands, one module each.

A module defines `NAME`, `SUMMARY`, `OPERANDS` and `DESCRIPTION` for the help, `add_arguments(parser)`, and
`read_problem(arguments, explain)`, which calls `explain` with a line on how each input file was interpreted.
"""

from coinac.cli.commands import bits, flowshop, qap, sequence, tsp

COMMANDS = (tsp, sequence, flowshop, qap, bits)
