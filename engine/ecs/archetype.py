"""The work of inserting one combination of component types, worked out once."""

from collections.abc import Iterable
from functools import partial

from engine.ecs.callbacks import CallbackQueue
from engine.ecs.component_info import Callback, ComponentInfo
from engine.schema import Component
from engine.schema.record import set_entity

Lineage = tuple[ComponentInfo, ...]


class Archetype:
    """Where each of a sequence of components goes. A registry keeps one for each that it has seen.

    Its lists pair a place in the sequence with what to do for the component there. `owned` and
    `checked` are of the first `given`, which need looking at before they go in.
    """

    def __init__(self, lineages: Iterable[Lineage], given: int) -> None:
        self._listed = [(place, info) for place, each in enumerate(lineages) for info in each]
        families = [(place, info) for place, info in self._listed if info.family is info]
        self.types = [family.type for _, family in families]
        self.missing = self.types[given:]  # Required, and made for each entity.
        self.owned = [place for place, family in families[:given] if family.owned]
        self.checked = [(place, family.check) for place, family in families[:given] if family.check]
        self.kept = [(place, family.type, family.components) for place, family in families]
        self.derived = [(at, i.components) for at, i in self._listed if i.family is not i]
        self.attached = [(at, info.attach or _claim) for at, info in families if info.owned]

    def find_listeners(self, queue: CallbackQueue) -> None:
        """Note the queries, hooks and watchers that there are now."""
        self.queried = [info for _, info in self._listed if info.including or info.excluding]
        self.hooks: list[tuple[int, list[Callback]]] = []
        for place, info in self._listed:
            watchers: list[Callback] = [partial(queue.add, call) for call in info.watch_added]
            # Not a copy of `added`: a hook can add a plugin, whose hook on that type is then due.
            self.hooks += [(place, calls) for calls in (info.added, watchers) if calls]


def _claim(entity: int, component: Component) -> None:
    set_entity(component, entity)
