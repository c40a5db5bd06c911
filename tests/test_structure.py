"""No files import each other in a circle, and no package uses another's private names."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NAMED_TUPLES = ("_asdict", "_fields", "_make", "_replace")


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    parts = parts if parts[0] == "engine" else ("engine", *parts)
    return ".".join(parts).removesuffix(".__init__")


@pytest.fixture(scope="module")
def sources():
    paths = [path for top in ("engine", "game", "assets") for path in ROOT.glob(f"{top}/**/*.py")]
    return {module_name(path): ast.parse(path.read_text("utf-8")) for path in paths}


def find_circle(sources):
    """Imports in functions and under TYPE_CHECKING count too."""
    imports = defaultdict(set)
    for module, tree in sources.items():
        for node in ast.walk(tree):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                base = getattr(node, "module", alias.name)
                imports[module].add(
                    f"{base}.{alias.name}" if f"{base}.{alias.name}" in sources else base
                )
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]


def find_trespasses(sources):
    """Uses of a private name that only other packages define."""
    defined, used = defaultdict(set), []
    for module, tree in sources.items():
        package = ".".join(module.split(".")[:2])
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[node.name].add(package)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[node.id].add(package)
            elif isinstance(node, ast.ImportFrom):
                used += [(alias.name, package, module) for alias in node.names]
            elif isinstance(node, ast.Attribute):
                is_own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
                if is_own and isinstance(node.ctx, ast.Store):
                    defined[node.attr].add(package)
                else:
                    used.append((node.attr, package, module))
    return {
        f"{module} uses {name} of {min(defined[name])}"
        for name, package, module in used
        if name[0] == "_"
        and name[-1] != "_"
        and name not in NAMED_TUPLES
        and defined[name]
        and package not in defined[name]
    }


def test_no_files_import_each_other_in_a_circle(sources):
    assert find_circle(sources) is None


def test_no_package_uses_anothers_private_names(sources):
    assert sorted(find_trespasses(sources)) == []


def test_both_checks_find_what_they_are_for():
    bad = {
        "engine.a": ast.parse("import engine.b\nclass A:\n def f(self): self._secret = 1"),
        "engine.b": ast.parse("def g(a):\n from engine.a import A\n return a._secret"),
    }
    assert set(find_circle(bad)) == set(bad)
    assert find_trespasses(bad) == {"engine.b uses _secret of engine.a"}
