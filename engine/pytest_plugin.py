"""Fixtures for testing games. pytest loads this in every project, so it imports nothing of ours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from engine.render import Renderer
    from engine.testing import Pictures
    from engine.world import World


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("scene-engine").addoption(
        "--update-pictures",
        action="store_true",
        help="write the reference pictures that are missing or differ, where tests would fail",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--update-pictures"):
        patch = pytest.MonkeyPatch()
        patch.setenv("SCENE_ENGINE_UPDATE_PICTURES", "1")  # For assert_picture, wherever it runs.
        config.add_cleanup(patch.undo)


@pytest.fixture
def world() -> Iterator[World]:
    """A new, empty scene-engine World, which plain esper calls reach too."""
    from engine.world import World

    with World().active() as made:
        yield made


@pytest.fixture
def renderer() -> Iterator[Renderer]:
    """An offscreen scene-engine Renderer of 320 by 180 pixels."""
    from engine.render import Renderer
    from engine.testing.pictures import SIZE

    with Renderer(SIZE) as opened:
        yield opened


@pytest.fixture
def picture(request: pytest.FixtureRequest) -> Pictures:
    """picture(world) compares with pictures/<test file>/<test name>.png beside the test."""
    from engine.testing import Pictures

    test = request.node.nodeid.partition("::")[2].replace("::", ".")
    return Pictures(request.path.parent / "pictures" / request.path.stem, test)
