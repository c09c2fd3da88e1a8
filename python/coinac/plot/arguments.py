"""Validation of the plot functions' arguments."""


def validate_argument_type(function_name: str, argument: object, *expected_types: type) -> None:
    """Raise `TypeError` unless `argument` of `plot.<function_name>` has one of `expected_types`."""
    if not isinstance(argument, expected_types):
        expected = " or ".join(expected_type.__name__ for expected_type in expected_types)
        raise TypeError(f"plot.{function_name} draws a {expected}, got {type(argument).__name__}")
