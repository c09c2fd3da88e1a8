import pytest

from coinac.formats import FormatError


@pytest.fixture
def write_input_file(tmp_path):
    """A function that writes text or bytes to a file, with line ends unchanged, and returns its path."""

    def write(text, name="input.txt", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return write


@pytest.fixture
def capture_format_error(write_input_file):
    """A function that returns the FormatError that a reader raises for a text."""

    def read(reader, text, **options):
        path = write_input_file(text)
        with pytest.raises(FormatError) as caught:
            reader(path, **options)
        assert str(caught.value).startswith(str(path))
        assert "\n" not in str(caught.value)
        return caught.value

    return read
