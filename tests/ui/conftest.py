import pytest


@pytest.fixture
def put(world):
    """Spawns a container with a child for each further widget, and gives the container's entity."""

    def put(container, *widgets, parent=None):
        entity = world.spawn(container, parent=parent)
        for widget in widgets:
            world.spawn(widget, parent=entity)
        return entity

    return put
