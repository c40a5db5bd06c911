"""The work of inserting one combination of component types, worked out once."""

from collections.abc import Iterable

from engine.ecs.component_info import ComponentInfo

Lineage = tuple[ComponentInfo, ...]


class Archetype:
    """Where each of a sequence of components goes. A registry keeps one for each that it has seen.

    `listed` pairs each one's place in the sequence with the infos of its lineage. `owned` and
    `checked` have the places, of the first `given`, that need looking at before they go in.
    """

    def __init__(self, lineages: Iterable[Lineage], given: int) -> None:
        self.listed = [(place, info) for place, each in enumerate(lineages) for info in each]
        families = [(place, info) for place, info in self.listed if info.family is info]
        self.types = [family.type for _, family in families]
        self.missing = self.types[given:]  # Required, and made for each entity.
        self.owned = [place for place, family in families[:given] if family.owned]
        self.checked = [(place, family.check) for place, family in families[:given] if family.check]
