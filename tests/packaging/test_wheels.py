"""What the engine says of its extras agrees with what pip installs."""

import platform
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from engine.errors import EXTRAS, MissingExtraError, import_extra, without_wheels

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
MACHINES = {"win32": "AMD64 ARM64", "darwin": "arm64 x86_64", "linux": "x86_64 aarch64"}


@pytest.mark.parametrize("system", MACHINES)
@pytest.mark.parametrize("minor", [11, 12, 13, 14])
def test_markers_leave_out_what_is_said_to_be_lacking(system, minor):
    def installed(lines):
        requirements = map(Requirement, lines)
        return [r.name for r in requirements if not r.marker or r.marker.evaluate(environment)]

    assert EXTRAS.keys() == PROJECT["optional-dependencies"].keys() - {"all", "dev"}
    for machine in MACHINES[system].split():
        environment = {"sys_platform": system, "platform_machine": machine}
        environment["python_version"] = f"3.{minor}"
        lacking = without_wheels(system, machine, (3, minor))
        for extra, packages in EXTRAS.items():
            expected = [package for module, package in packages.items() if module not in lacking]
            assert installed(PROJECT["optional-dependencies"][extra]) == expected
        assert installed(PROJECT["dependencies"]).count("numba") == 1


def test_a_missing_extra_says_whether_it_can_be_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapier3d", None)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    for system, advice in (("linux", "pip install"), ("darwin", "which this platform lacks")):
        with monkeypatch.context() as patch, pytest.raises(MissingExtraError, match=advice):
            patch.setattr(sys, "platform", system)
            import_extra("rapier3d", "physics", "physics")
