from engine.scene.scene import Scene

__all__: list[str] = []


def install(scene: Scene) -> None:
    """Add this package's hooks and systems to a new world."""
