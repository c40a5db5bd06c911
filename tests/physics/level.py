"""A character and some scenery, for tests to walk about in."""

import numpy as np

from engine import CharacterController, Collider, Mesh, Transform, World


class Level:
    def __init__(self, start=(0, 0, 0), floor="cube", **settings):
        self.world = World()
        if floor:
            self.floor = self.world.spawn(Mesh.plane(200, 20), Collider(floor))
        self.character, self.transform = CharacterController(**settings), Transform(start)
        self.hero = self.world.spawn(self.character, self.transform)

    def block(self, size, position, *more, shape="cube", **turn):
        at = Transform(position, **turn)
        return self.world.spawn(Mesh.cube(size), Collider(shape), at, *more)

    def run(self, seconds, velocity=None):
        """Gives a row of x, y, z and grounded for each step."""
        if velocity:
            self.character.move(velocity)
        path = []
        for _ in range(round(seconds * 60)):
            self.world.step()
            path.append((*self.world.physics.position(self.hero), self.character.grounded))
        return np.array(path)
