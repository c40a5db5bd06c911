"""The plugin and its guide, under a pytest of their own."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def pytest_in(folder, *options):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (plugin,) = project["entry-points"]["pytest11"].values()
    env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "SCENE_ENGINE_UP"))}
    command = [sys.executable, "-m", "pytest", "-q", "-W", "error", "-p", plugin, *options]
    env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1"}
    return subprocess.run(
        command, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=300
    ).stdout


def test_a_project_that_does_not_use_the_plugin_imports_none_of_the_engine(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.split('.')[0] == 'engine'}\n"
        "    assert ours == {'engine', 'engine.pytest_plugin'}\n"
        "    assert not {'numpy', 'esper', 'pyglm', 'pyglet', 'PIL'} & sys.modules.keys()\n"
    )
    assert "1 passed" in (output := pytest_in(tmp_path)), output


def test_the_guide_passes_once_its_pictures_are_accepted(tmp_path):
    guide = (ROOT / "docs" / "testing.md").read_text("utf-8")
    code = "\n\n".join(re.findall(r"^```python\n(.*?)^```", guide, re.S | re.M))
    (tmp_path / "test_guide.py").write_text(code, "utf-8")
    pictures = tmp_path / "pictures" / "test_guide"

    output = pytest_in(tmp_path, "-k", "looks")
    assert "no such reference" in output and "passed" not in output, output
    output = pytest_in(tmp_path, "-k", "looks", "--update-pictures")
    assert "failed" not in output, output
    assert [file.name for file in pictures.iterdir()] == ["test_the_level_looks_right.png"]

    output = pytest_in(tmp_path)
    passed = re.search(r"^(\d+) passed in", output, re.M)
    assert passed and int(passed[1]) >= code.count("def test_") > 5, output
