"""Keeps the tests away from the user's cache."""

import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["SCENE_ENGINE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
