"""Humanoid rigs in the usual naming conventions, with any proportions, bone axes and rest pose."""

import numpy as np

from engine import Model, Node
from engine.geometry.rotations import IDENTITY, multiply, rotate

PARTS = "hips spine chest neck head shoulder upper_arm lower_arm hand upper_leg lower_leg foot toes"
# A name for each of PARTS; "-" for one that the rig lacks. <a/b> is a on the left, b on the right.
CONVENTIONS = {
    "mixamo": "mixamorig:{}; Hips Spine Spine2 Neck Head <Left/Right>Shoulder <Left/Right>Arm "
    "<Left/Right>ForeArm <Left/Right>Hand <Left/Right>UpLeg <Left/Right>Leg <Left/Right>Foot "
    "<Left/Right>ToeBase",
    "kaykit": "{}; hips spine chest - head - upperarm.<l/r> lowerarm.<l/r> hand.<l/r> "
    "upperleg.<l/r> lowerleg.<l/r> foot.<l/r> toes.<l/r>",
    "vroid": "J_Bip_{}; C_Hips C_Spine C_Chest C_Neck C_Head <L/R>_Shoulder <L/R>_UpperArm "
    "<L/R>_LowerArm <L/R>_Hand <L/R>_UpperLeg <L/R>_LowerLeg <L/R>_Foot <L/R>_ToeBase",
    "unreal": "{}; pelvis spine_01 spine_02 neck_01 head clavicle_<l/r> upperarm_<l/r> "
    "lowerarm_<l/r> hand_<l/r> thigh_<l/r> calf_<l/r> foot_<l/r> ball_<l/r>",
    "rigify": "DEF-{}; spine spine.001 spine.003 spine.004 spine.006 shoulder.<L/R> "
    "upper_arm.<L/R> forearm.<L/R> hand.<L/R> thigh.<L/R> shin.<L/R> foot.<L/R> toe.<L/R>",
    "biped": "Bip01_{}; Pelvis Spine Spine1 Neck Head <L/R>_Clavicle <L/R>_UpperArm <L/R>_Forearm "
    "<L/R>_Hand <L/R>_Thigh <L/R>_Calf <L/R>_Foot <L/R>_Toe0",
    "smpl": "{}; pelvis spine1 spine2 neck head <left/right>_collar <left/right>_shoulder "
    "<left/right>_elbow <left/right>_wrist <left/right>_hip <left/right>_knee "
    "<left/right>_ankle -",
}
ANKLE = 0.08  # Metres above the ground.


def humanoid(convention, seed=0, leg=0.85, arm=0.55, droop=0, unit=1, loose=()):
    """A model, and each role's node. Arms hang `droop` degrees; `loose` parts are the root's."""
    template, names = CONVENTIONS[convention].split("; ")
    names = dict(zip(PARTS.split(), names.split(), strict=True))
    rng, top = np.random.default_rng(seed), leg + ANKLE
    along = np.array([np.cos(np.radians(droop)), -np.sin(np.radians(droop)), 0]) * arm / 2
    places = {
        "hips": (None, (0, top + 0.05, 0)),
        "spine": ("hips", (0, top + 0.15, 0)),
        "chest": ("spine", (0, top + 0.35, 0)),
        "neck": ("chest", (0, top + 0.55, 0)),
        "head": ("neck", (0, top + 0.65, 0)),
        "shoulder": ("chest", (0.05, top + 0.5, 0)),
        "upper_arm": ("shoulder", socket := np.array([0.2, top + 0.5, 0])),
        "lower_arm": ("upper_arm", socket + along),
        "hand": ("lower_arm", socket + 2 * along),
        "upper_leg": ("hips", (0.1, top, 0)),
        "lower_leg": ("upper_leg", (0.1, ANKLE + leg / 2, 0)),
        "foot": ("lower_leg", (0.1, ANKLE, 0)),
        "toes": ("foot", (0.1, 0.02, 0.12)),
    }
    nodes, world = [Node("rig", scale=(unit,) * 3)], [(np.zeros(3), np.array(IDENTITY))]
    roles, below = {}, {None: 0}  # `below` has the node that a role's children hang from.
    for side, prefix in enumerate(("left_", "right_")):
        for number, (part, (above, place)) in enumerate(places.items()):
            role = part if number < 5 else prefix + part
            parent = 0 if part in loose else below.get(prefix + str(above), below.get(above))
            if role in below or names[part] == "-":
                below.setdefault(role, parent)
                continue
            before, _, rest = names[part].partition("<")
            sides, _, after = rest.partition(">")
            name = template.format(before + (sides and sides.split("/")[side]) + after)
            place, turn = np.multiply(place, (1 - 2 * side, 1, 1)), rng.normal(size=4)
            turn /= np.linalg.norm(turn)
            back = world[parent][1] * (-1, -1, -1, 1)
            local = rotate(back, place - world[parent][0]) / unit, multiply(back, turn)
            roles[role] = below[role] = len(nodes)
            nodes.append(Node(name, parent, *map(tuple, local)))
            world.append((place, turn))
    return Model(nodes), roles
