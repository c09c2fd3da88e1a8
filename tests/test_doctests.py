"""The examples in docstrings run, with no names but those that they import."""

import doctest
import importlib
from pathlib import Path

import pytest

import coinac

PACKAGE_DIRECTORY = Path(coinac.__file__).parent
MODULE_NAMES = [
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_docstring_examples_run(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(module_name)
    results = doctest.testmod(module, globs={}, verbose=False, report=False, optionflags=doctest.ELLIPSIS)
    assert results.attempted > 0
    assert results.failed == 0
