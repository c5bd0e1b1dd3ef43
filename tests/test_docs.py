"""The examples in the documentation run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("".join(EXAMPLE.findall(page.read_text())), page, "exec"), {})


def test_links_lead_to_a_page_and_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (path or page.name)).read_text("latin-1").lower()
            # As on GitHub, an anchor is its heading without the punctuation.
            titles = [re.sub(r"[^\w -]", "", title) for title in re.findall(r"(?m)^#+ (.*)", text)]
            headings = [title.replace(" ", "-") for title in titles]
            assert not anchor or anchor in headings, f"{page.name}: {path}#{anchor}"
