"""Search spaces. That of bit strings is with `BitString`, in `coinac.bits`."""
