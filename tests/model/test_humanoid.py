import pytest
from humanoids import CONVENTIONS, humanoid

from engine import Node
from engine.model.humanoid import match_humanoid


def matched(model):
    names, parents = [n.name for n in model.nodes], [n.parent for n in model.nodes]
    return match_humanoid(names, parents, model.node_matrices()[:, :3, 3])


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_is_matched(convention):
    model, roles = humanoid(convention)
    assert matched(model) == roles


def test_rigify_bones_that_lost_their_links_are_matched():
    model, roles = humanoid("rigify", loose=("shoulder", "upper_arm", "upper_leg"))
    assert matched(model) == roles


def test_helpers_and_meshes_are_passed_over_and_fingers_are_found():
    model, roles = humanoid("unreal")
    extras = {
        "Hero_Head": 0,
        "Hero_ArmLeft": 0,
        "ik_hand_l": 0,
        "lowerarm_twist_01_l": roles["left_lower_arm"],
        "handslot.r": roles["right_hand"],
        "index_metacarpal_l": roles["left_hand"],
        "index_01_l": len(model.nodes) + 5,
        "index_02_l": len(model.nodes) + 6,
    }
    roles |= {"left_index_1": len(model.nodes) + 6, "left_index_2": len(model.nodes) + 7}
    model.nodes += [Node(name, parent) for name, parent in extras.items()]
    assert matched(model) == roles


def test_a_rig_that_is_no_humanoid_has_no_roles():
    assert match_humanoid(["lid", "hinge"], [-1, 0], [(0, 0, 0)] * 2) == {}
