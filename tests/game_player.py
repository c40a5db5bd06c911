"""A player for the demo game. It looks at the world, but acts only through the controls."""

from pyglm import glm

from engine import CharacterController, Transform
from engine.game.components import Ferry, Slime
from engine.testing import run, run_until


class Player:
    def __init__(self, world, dt=1 / 30):
        self.world, self.dt = world, dt
        self.hero = world.find("hero")
        self.body = world.get(self.hero, CharacterController)

    @property
    def position(self):
        return self.world.get(self.hero, Transform).position

    def go(self, x, z, jump=False, until=lambda: False):
        """Run to a point with the stick, leaping at any slime in the way."""
        if jump:
            self.world.input.tap("pad_a")

        def arrived():
            way = glm.vec2(x - self.position.x, self.position.z - z)
            slimes = [place.position for _, (_, place) in self.world.query(Slime, Transform)]
            if self.body.grounded and any(glm.distance(s, self.position) < 2 for s in slimes):
                self.world.input.tap("pad_a")
            self.world.input.set_axis("left_stick", way / max(glm.length(way), 0.8))
            return until() or (glm.length(way) < 0.3 and self.body.grounded)

        run_until(self.world, arrived, timeout=6, dt=self.dt)
        self.world.input.set_axis("left_stick", (0, 0))

    def wait_for_ferry(self, z):
        [(_, (_, ferry))] = self.world.query(Ferry, Transform)
        run_until(self.world, lambda: abs(ferry.z - z) < 0.3, timeout=9, dt=self.dt)

    def collect_every_gem(self):
        self.go(0, -2)
        self.go(1.2, -2.3)
        self.go(2.5, -2.3, jump=True)
        self.go(3.6, -2.5, jump=True)
        self.go(0, -4)
        self.go(0, -6.6)
        self.go(0, -10, jump=True)
        self.go(0.7, -11.1)
        self.go(2.5, -14, jump=True)
        self.go(2.4, -15.3)
        self.go(2, -18.5, jump=True)
        self.go(2, -25)
        self.go(-1.8, -24.7)
        self.go(-3.3, -25, jump=True)
        self.go(-3.3, -27, jump=True)
        self.go(2, -28)
        self.go(2, -32.3)
        self.wait_for_ferry(-38)  # So as to catch it as it arrives, and not as it leaves.
        self.wait_for_ferry(-35)
        self.go(2, -35, jump=True)
        self.wait_for_ferry(-42)
        self.go(2, -45.5, jump=True)
        self.go(5.5, -50)
        run(self.world, 0.1, dt=self.dt)
