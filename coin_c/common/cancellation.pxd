# The flag that a long-running kernel polls, to return early when its run is cancelled.

from libc.stdint cimport uint8_t

ctypedef volatile uint8_t CancellationFlag  # another thread sets it, so every read must reach memory
