"""Finding which bone of a rig is which part of a human body, whatever its naming convention."""

import re
from collections.abc import Sequence

import numpy as np

from engine.geometry.arrays import Floats, Ints

SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "little")
TORSO = ("hips", "spine", "chest", "upper_chest", "neck", "head")

# Each role's parent. A rig may lack any of them but those of `ESSENTIAL`.
PARENTS: dict[str, str] = dict(zip(TORSO[1:], TORSO, strict=False))
for _side in SIDES:
    for _top, *_parts in (
        ("upper_chest", "shoulder", "upper_arm", "lower_arm", "hand"),
        ("hips", "upper_leg", "lower_leg", "foot", "toes"),
        *((f"{_side}_hand", f"{finger}_1", f"{finger}_2", f"{finger}_3") for finger in FINGERS),
    ):
        _chain = [_top, *(f"{_side}_{part}" for part in _parts)]
        PARENTS |= zip(_chain[1:], _chain, strict=False)
_LIMBS = ("upper_arm", "lower_arm", "upper_leg", "lower_leg")
ESSENTIAL = ("hips", *(f"{side}_{limb}" for side in SIDES for limb in _LIMBS))

# Patterns for a name as `_words` spells it.
_HELPER = (
    r"\b(ik|fk|ctrl|control|pole|target|roll|twist|end|nub|tip|top|leaf|sec|adj)\b|slot|socket"
)
_ARM = r"(\b|up|upper|fore|low|lower)arm\b|elbow|hand\b|wrist|shoulder|shldr|clavicle|collar|bicep"
_LEG = r"leg\b|thigh|calf|\bshin\b|knee|foot|ankle|\btoe|\bball\b|\bhip\b"
_SPINE = r"spine|torso|chest|neck|abdomen|waist"
_FINGER = {
    "thumb": "thumb|finger 0",
    "index": "index|finger 1",
    "middle": r"middle|\bmid\b|finger 2",
    "ring": r"\bring|finger 3",
    "little": "little|pinky|finger 4",
}


def match_humanoid(
    names: Sequence[str], parents: Sequence[int] | Ints, positions: Floats
) -> dict[str, int]:
    """The index of the bone for each role that the rig has: "hips", or a key of `PARENTS`.

    `parents` are indices, with -1 for a root, and `positions` (n, 3) are at rest in one space.
    Names say which limb a bone is in and the hierarchy gives the order within it, which covers
    Mixamo, VRM, Unreal, Rigify, KayKit, Biped and their like.
    """
    rig = _NamedRig(names, parents, positions)
    roles: dict[str, int] = {}
    for side in SIDES:
        found = rig.arm(side) | rig.leg(side)
        roles |= {f"{side}_{part}": bone for part, bone in found.items() if bone is not None}
    return roles | {role: bone for role, bone in rig.torso(roles).items() if bone is not None}


def _words(name: str) -> str:
    """Lower-case words without a namespace: `mixamorig:LeftUpLeg` gives `left up leg`."""
    bare = re.sub(r"^.*[:|]", "", name)
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", bare)).lower()


class _NamedRig:
    def __init__(
        self, names: Sequence[str], parents: Sequence[int] | Ints, positions: Floats
    ) -> None:
        self.parents, self.positions = [int(parent) for parent in parents], np.asarray(positions)
        words = [_words(name) for name in names]
        if sum(each.startswith("def ") for each in words) > 10:  # Rigify's others move no skin.
            words = [each * each.startswith("def ") for each in words]
        self.words = ["" if re.search(_HELPER, each) else each for each in words]
        self.sides = [
            next((side for side in SIDES if re.search(rf"\b({side}|{side[0]}\b)", each)), None)
            for each in self.words
        ]

    def lineage(self, bone: int) -> list[int]:
        """From the root down to a bone."""
        bones = [bone]
        while self.parents[bones[-1]] >= 0:
            bones.append(self.parents[bones[-1]])
        return bones[::-1]

    def named(self, pattern: str, side: str | None, but: str = "$^") -> list[int]:
        return [
            bone
            for bone, words in enumerate(self.words)
            if words and self.sides[bone] == side
            if re.search(pattern, words) and not re.search(but, words)
        ]

    def chain(self, bones: list[int]) -> list[int]:
        """The most of these bones that lie one below another, from the top."""
        among = set(bones)
        chains = ([b for b in self.lineage(bone) if b in among] for bone in bones)
        # Of equal chains, one that ends in a bone beats one that ends in a mesh's node.
        return max(chains, key=lambda chain: (len(chain), chain[-1] in self.parents), default=[])

    def first(self, bones: Sequence[int], *patterns: str) -> int | None:
        """The first bone that fits the earliest pattern that any fits."""
        return next((b for p in patterns for b in bones if re.search(p, self.words[b])), None)

    def along(self, chain: list[int], **patterns: Sequence[str]) -> dict[str, int | None]:
        """A bone for each part in turn, each below the last."""
        found: dict[str, int | None] = {}
        for part, own in patterns.items():
            bone = found[part] = self.first(chain, *own)
            chain = [] if bone is None else chain[chain.index(bone) + 1 :]
        return found

    def arm(self, side: str) -> dict[str, int | None]:
        chain = self.chain(self.named(_ARM, side, but="|".join([*_FINGER.values(), "finger"])))
        found = self.along(
            chain,
            upper_arm=(r"^(?!.*(fore|low)).*(arm\b|bicep)", "shoulder|shldr"),
            lower_arm=("fore|low|elbow", ""),
            hand=("hand", "wrist", "^(?!.*(fore|low))"),
        )
        if found["upper_arm"] in chain[1:]:
            found["shoulder"] = chain[0]
        else:  # An export of Rigify's deforming bones alone has lost the links between limbs.
            loose = self.named("shoulder|clavicle", side)
            found["shoulder"] = next((bone for bone in loose if bone not in chain), None)
        for finger, pattern in _FINGER.items():
            others = "|".join(f for f in (*FINGERS, "pinky") if f not in pattern)
            bones = self.named(pattern, side, but=others + "|metacarpal|palm" * (finger != "thumb"))
            found |= {f"{finger}_{n}": b for n, b in enumerate(self.chain(bones)[:3], 1)}
        return found

    def leg(self, side: str) -> dict[str, int | None]:
        found = self.along(
            self.chain(self.named(_LEG, side)),
            upper_leg=(r"thigh|up", r"leg\b", "hip"),
            lower_leg=("calf|shin|knee|low", ""),
            foot=("foot|ankle", "^(?!.*(calf|shin|low))"),
            toes=("toe|ball", "^(?!.*foot)"),
        )
        if found["foot"] is None:  # A foot that was an IK target hangs from the root.
            found["foot"] = self.first(self.named("foot", side), "")
        return found

    def torso(self, limbs: dict[str, int]) -> dict[str, int | None]:
        spine = self.chain(self.named(_SPINE, None))
        heads = [
            b for b in self.named(r"\bhead\b", None) if not spine or spine[0] in self.lineage(b)
        ]
        head = next(iter(heads + spine[-1:]), None)
        if head is None or not limbs.keys() >= set(ESSENTIAL[1:]):
            return {"head": head}
        at = self.positions
        thighs = [limbs[f"{side}_upper_leg"] for side in SIDES]
        shared = [b for b in self.lineage(head) if all(b in self.lineage(t) for t in thighs)]
        reach = np.linalg.norm(at[limbs["left_lower_leg"]] - at[thighs[0]])
        near = [b for b in shared if np.linalg.norm(at[b] - at[thighs].mean(axis=0)) < reach]
        named = self.named("hip|pelvis", None)
        hips = [*(b for b in shared[::-1] if b in named), *near[::-1], *named, *spine, head][0]
        path = self.lineage(head)
        path = (
            path[path.index(hips) + 1 : -1]
            if hips in path
            else [b for b in spine if b not in (hips, head)]
        )
        neck = self.first(path, "neck")
        if neck is None and path:  # Rigify numbers it as more spine.
            up = at[head] - at[path[0]]
            arms = at[[limbs[f"{side}_upper_arm"] for side in SIDES]].mean(axis=0)
            carrying = self.lineage(limbs["left_upper_arm"])
            neck = next((b for b in path if b not in carrying and (at[b] - arms) @ up > 0), None)
        back = path[: path.index(neck)] if neck in path else path
        back = [back[0], back[len(back) // 2], back[-1]] if len(back) > 3 else back
        return dict(zip(TORSO[1:], back, strict=False)) | {"hips": hips, "neck": neck, "head": head}
