"""Reading problems from files, and writing solutions to them."""

from coinac.formats.errors import FormatError
from coinac.formats.flowshop.reader import read_flowshop
from coinac.formats.instances import bundled
from coinac.formats.qap.qaplib import read_qap
from coinac.formats.sequencing.reader import read_sequencing
from coinac.formats.solutions import write_csv
from coinac.formats.tsp.reader import read_tsp
from coinac.formats.tsp.tours import read_tours, write_tours

__all__ = [
    "FormatError",
    "bundled",
    "read_flowshop",
    "read_qap",
    "read_sequencing",
    "read_tours",
    "read_tsp",
    "write_csv",
    "write_tours",
]
