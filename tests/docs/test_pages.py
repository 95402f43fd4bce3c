"""The documentation agrees with itself, and with the files that it quotes or that name it."""

import re

import pytest

from harness import manual
from lab import paths

ROOT = paths.CHECKOUT
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    targets = re.findall(r"\]\(([^)]+)\)", prose(page))
    return [target for target in targets if not target.startswith("https://")]


def resolves(origin, target):
    name, _, anchor = target.partition("#")
    file = origin.parent / name if name else origin
    if not anchor or not file.exists():
        return file.exists()
    headings = re.findall(r"^#+ (.*)", prose(file), re.M)
    return anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [target for target in links(page) if not resolves(page, target)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / target.partition("#")[0] for target in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_pages_that_messages_name_exist():
    files = [
        file for top in ("src", "charts") for file in (ROOT / top).rglob("*") if file.is_file()
    ]
    pattern = rb"docs/[\w/-]+\.md(?:#[\w-]+)?"
    named = {name.decode() for file in files for name in re.findall(pattern, file.read_bytes())}
    assert named
    assert [name for name in named if not resolves(ROOT / "README.md", name)] == []


def test_the_worked_example_is_the_code_that_is_tested():
    page = (ROOT / "docs/internals/adding-a-feature.md").read_text()
    excerpts = re.findall(r"^```cpp\n(.*?)^```", page, re.M | re.S)
    assert excerpts
    assert "\n".join(excerpts) in (ROOT / "tests/unit/network/port_blocks.hpp").read_text()


@pytest.mark.parametrize("guide", sorted(manual.GUIDES.iterdir()), ids=lambda page: page.name)
def test_each_block_of_a_guide_is_run_or_says_why_not(guide):
    tests = "".join(file.read_text() for file in ROOT.glob("tests/e2e/test_*.py"))
    for block in manual.blocks(guide):
        if block.note in ("", "on a node"):
            assert re.search(rf'follow\(\s*cluster,\s*"{guide.name}"', tests)
        else:
            assert block.note == "on managed hosts" or block.note.startswith("not run, because ")
