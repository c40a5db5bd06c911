"""Dig and build: WASD walks, space jumps, the mouse buttons dig and place. Needs physics."""

import numpy as np

from engine import (
    App, Camera, CharacterController, Collider, FirstPerson, Fog, Hidden, Light, Material, Mesh,
    Stage, Text, Transform, World,
)  # fmt: skip

SIZE, CHUNK, REACH = (96, 32, 96), 16, 7
BLOCKS = ["air", "grass", "earth", "stone", "wood", "leaves"]
COLORS = np.array(
    [(0, 0, 0), (98, 160, 68), (134, 96, 67), (130, 130, 135), (168, 128, 76), (52, 116, 52)]
)
MATTE = Material(roughness=1)


def landscape():
    """Each block's number in BLOCKS, by x, y and z."""
    x, y, z = np.indices(SIZE)
    depth = (12 + 4 * np.sin(x / 11) * np.cos(z / 13) + 2 * np.sin((x + z) / 7)).astype(int) - y
    blocks = np.select([depth < 0, depth == 0, depth < 3], [0, 1, 2], 3).astype(np.uint8)
    for i, k in np.random.default_rng(3).integers(3, 93, (30, 2)):
        top = int((depth[i, :, k] >= 0).sum())
        blocks[i - 2 : i + 3, top + 3 : top + 5, k - 2 : k + 3] = 5
        blocks[i - 1 : i + 2, top + 5, k - 1 : k + 2] = 5
        blocks[i, top : top + 4, k] = 4
    return blocks


def surface(blocks):
    """A square for each side of a block that faces the air."""
    corners, colors, air = [], [], np.pad(blocks, 1) == 0
    for axis in range(3):
        out, u, v = np.roll(np.eye(3), -axis, axis=0)
        for sign in (1, -1):
            cells = np.argwhere((blocks > 0) & np.roll(air, -sign, axis)[1:-1, 1:-1, 1:-1])
            square = np.array([0 * u, u, u + v, v][::sign]) + out * (sign > 0)
            corners.append(cells[:, None] + square)
            speckle = 0.9 + 0.1 * np.sin(cells @ (12.9, 78.2, 37.7))[:, None]
            colors.append(COLORS[blocks[tuple(cells.T)]] / 255 * speckle)
    points, tints = np.concatenate(corners).reshape(-1, 3), np.concatenate(colors).repeat(4, 0)
    faces = (np.arange(0, len(points), 4)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    return Mesh(points, faces, colors=tints, flat=True)


class Game:
    def __init__(self):
        self.world = world = World()
        self.blocks, self.chunks, self.held = landscape(), {}, 4
        for i, k in np.ndindex(SIZE[0] // CHUNK, SIZE[2] // CHUNK):
            self.chunks[i, k] = world.spawn(Transform((i * CHUNK, 0, k * CHUNK)), MATTE)
            self.rebuild(i, k)
        world.fog = Fog(distance=300, start=30)
        world.spawn(Light.sun(), Transform.looking_at((0, 0, 0), position=(3, 5, 2)))
        self.player = world.spawn(CharacterController())
        self.respawn()
        self.eye = world.spawn(Camera(fov=70), FirstPerson(self.player))
        self.marker = world.spawn(Mesh.cube(1.02), Material((1, 1, 1, 0.25)))
        self.label = Text("", anchor="bottom")
        world.spawn(self.label)
        world.spawn(Text("+", anchor="center"))
        world.add_system(self.walk, Stage.FIXED)
        world.add_system(self.edit)

    def rebuild(self, i, k):
        blocks = self.blocks[i * CHUNK : (i + 1) * CHUNK, :, k * CHUNK : (k + 1) * CHUNK]
        self.world.add(self.chunks[i, k], Collider.voxels(blocks), surface(blocks))

    def respawn(self):
        top = np.flatnonzero(self.blocks[48, :, 48]).max() + 1
        self.world.get(self.player, Transform).position = (48.5, top, 48.5)
        self.world.get(self.player, CharacterController).vertical_speed = 0

    def walk(self, world, dt):
        character = world.get(self.player, CharacterController)
        character.move(world.move_direction() * (7 if world.input.down("sprint") else 4.5))
        if world.input.down("jump"):
            character.jump(1.25)
        if world.get(self.player, Transform).y < -20:
            self.respawn()

    def edit(self, world, dt):
        for number in range(1, len(BLOCKS)):
            self.held = number if world.input.pressed(str(number)) else self.held
        self.label.text = f"Building with {BLOCKS[self.held]} (1 to 5)"
        eye = world.get(self.eye, Transform)
        hit = world.physics.raycast(eye.position, eye.forward, REACH, ignore=self.player)
        if not hit:
            world.add(self.marker, Hidden())
            return
        inside, outside = (np.floor(hit.point + hit.normal * side) for side in (-0.5, 0.5))
        world.try_remove(self.marker, Hidden)
        world.get(self.marker, Transform).position = inside + 0.5
        if world.input.pressed("mouse_left"):
            self.put(inside, 0)
        in_the_way = world.physics.overlap(Collider.cube(0.98), outside + 0.5)
        if world.input.pressed("mouse_right") and self.player not in in_the_way:
            self.put(outside, self.held)

    def put(self, cell, block):
        x, y, z = cell.astype(int)
        if 0 <= x < SIZE[0] and 0 < y < SIZE[1] and 0 <= z < SIZE[2]:  # The lowest layer stays.
            self.blocks[x, y, z] = block
            self.rebuild(x // CHUNK, z // CHUNK)


if __name__ == "__main__":
    App(Game().world, title="Voxels").run()
