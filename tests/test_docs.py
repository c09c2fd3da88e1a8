"""The manual's code runs, its links resolve, and it lists every public name."""

import re
from pathlib import Path

import pytest

import coinac

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PAGES_WITH_CODE = [
    pytest.param(page, marks=[pytest.mark.numba] if "import numba" in text else [])
    for page, text in PAGES.items()
    if "```python" in text
]


def convert_to_anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


@pytest.mark.parametrize("page", PAGES_WITH_CODE, ids=lambda page: page.name)
def test_page_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in map(convert_to_anchor, headings)


def test_api_page_lists_every_public_name():
    text = PAGES[ROOT / "docs" / "api.md"]
    missing_names = [name for name in coinac.__all__ if not re.search(rf"\b{name}\b", text)]
    assert missing_names == []
