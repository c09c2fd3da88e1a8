"""Read and modify the members of a checkpoint file."""

import json

import numpy as np


def read_header(path):
    with np.load(path) as file:
        return json.loads(file["header"].tobytes())


def modify_checkpoint(path, header=(), drop_prefix=(), **replacement_arrays):
    """Update the header with `header`, remove the arrays whose names start with `drop_prefix`, and replace others."""
    header_bytes = json.dumps(read_header(path) | dict(header)).encode()
    with np.load(path) as file:
        arrays = {name: array for name, array in file.items() if not name.startswith(drop_prefix)}
    arrays |= replacement_arrays
    arrays["header"] = np.frombuffer(header_bytes, np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)
