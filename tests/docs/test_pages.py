"""Links resolve, and the generated pages match their sources."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

import engine
import engine.testing

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_resolve(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@each_page
def test_no_python_block_escapes_being_run(page):
    fences = re.findall(r"^ *``` *py.*", page.read_text("utf-8"), re.M | re.I)
    assert set(fences) <= {"```python"}


def test_the_reference_is_fresh_and_complete():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    fresh = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert text.splitlines() == fresh.splitlines(), "run: python docs/make_reference.py"
    assert set(re.findall(r"^### (.*)", text, re.M)) == {*engine.__all__, *engine.testing.__all__}


def test_the_attributes_that_the_reference_lists_exist():
    listed = runpy.run_path(str(ROOT / "docs/make_reference.py"))["ATTRIBUTES"]
    for name, attributes in listed.items():
        lineage = [base for base in getattr(engine, name).__mro__ if "engine" in base.__module__]
        code = "".join(map(inspect.getsource, lineage))
        assert set(attributes.split()) <= set(re.findall(r"self\.(\w+)", code)), name


def test_the_gallery_has_every_example_with_a_small_picture():
    text = (ROOT / "examples/README.md").read_text("utf-8")
    fresh = runpy.run_path(str(ROOT / "docs/pictures/make_pictures.py"))["gallery"]()
    assert text == fresh, "run: python docs/pictures/make_pictures.py"
    for example in ROOT.glob("examples/*.py"):
        assert f"]({example.name})" in text
        assert (ROOT / f"docs/pictures/{example.stem}.webp").stat().st_size < 40_000
