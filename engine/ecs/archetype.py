"""The work of inserting one combination of component types, worked out once."""

from collections.abc import Iterable

from engine.ecs.component_info import ComponentInfo

Lineage = tuple[ComponentInfo, ...]


class Archetype:
    """Where each of a sequence of components goes. A registry keeps one for each that it has seen.

    Each list pairs a component's place in the sequence with the info that it needs.
    """

    def __init__(self, lineages: Iterable[Lineage], given: int) -> None:
        places = list(enumerate(lineages))
        families = [(place, lineage[0]) for place, lineage in places]
        self.keys = [(place, family.type) for place, family in families]
        self.types = {key for _, key in self.keys}
        self.missing = [key for _, key in self.keys[given:]]  # Required, and made for each entity.
        self.listed = [(place, info) for place, lineage in places for info in lineage]
        self.owned = [place for place, family in families if family.owned]
        self.given_owned = [place for place in self.owned if place < given]
        self.attached = [(place, family.attach) for place, family in families if family.attach]
        self.checked = [(place, family.check) for place, family in families[:given] if family.check]
