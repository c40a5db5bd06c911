"""COLLADA's curves, clips, morphs and materials."""

import numpy as np
import pytest
from collada_files import INSTANCE, collada, source
from fbx_files import png, triangles

from engine import Animator, Morph, Transform, World, load

ARM = """<node id="arm" name="arm"><translate sid="at">0 0 0</translate>
<rotate sid="turn">0 1 0 0</rotate><node name="tip"><translate>1 0 0</translate></node></node>"""


@pytest.fixture
def read(tmp_path):
    def read(*arguments, swap=()):
        text = collada(*arguments).decode().replace("0.0254", "1").replace("Z_UP", "Y_UP")
        for old, new in dict(swap).items():
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "my wood.png").write_bytes(png([[(255, 0, 0, 255)]]))
        (tmp_path / "take.dae").write_text(text, "utf-8")
        return load(tmp_path / "take.dae")

    return read


def animation(name, target, times, values, kind="LINEAR", **handles):
    arrays = {"INPUT": source(f"{name}INPUT", times, "TIME")}
    arrays["OUTPUT"] = source(f"{name}OUTPUT", values, "X")
    arrays["INTERPOLATION"] = source(f"{name}INTERPOLATION", f"{kind} {kind}", "I", kind="name")
    arrays |= {key: source(name + key, rows, "X", "Y") for key, rows in handles.items()}
    inputs = "".join(f'<input semantic="{key}" source="#{name}{key}"/>' for key in arrays)
    return f"""<library_animations><animation id="{name}">{"".join(arrays.values())}
<sampler id="{name}s">{inputs}</sampler><channel source="#{name}s" target="{target}"/>
</animation></library_animations>"""


def played(model, clip, seconds):
    world = World()
    world.get(world.spawn(model), Animator).play(clip)
    world.step(seconds)
    return world


def tip(model, clip, seconds):
    world = played(model, clip, seconds)
    return pytest.approx(tuple(world.get(world.find("tip"), Transform).world_position), abs=2e-3)


def test_curves_of_single_numbers_make_one_take_with_no_mesh(read):
    spin = animation("a", "arm/turn.ANGLE", "0 4", "0 360")
    model = read(ARM, spin + animation("b", "arm/at.Y", "0 2", "0 6"))
    assert list(model.clips) == ["take"] and not model.meshes
    assert tip(model, "take", 1) == (0, 3, -1) and tip(model, "take", 3) == (0, 6, 1)


def test_steps_and_bezier_spans(read):
    assert tip(read(ARM, animation("a", "arm/at(0)", "0 1", "0 1", "STEP")), "a", 0.9) == (1, 0, 0)
    eased = {"OUT_TANGENT": "0.33333 0 1 1", "IN_TANGENT": "0 0 0.66667 1"}  # 3t^2 - 2t^3
    model = read(ARM, animation("a", "arm/at.X", "0 1", "0 1", "BEZIER", **eased))
    assert tip(model, "a", 0.25) == (1.15625, 0, 0)


def test_named_clips_are_cut_from_the_timeline_between_its_keys(read):
    clips = """<library_animation_clips><animation_clip name="late" start="1" end="3">
<instance_animation url="#a"/></animation_clip></library_animation_clips>"""
    model = read(ARM, animation("a", "arm/at.Z", "0 4", "0 8") + clips)
    assert model.clips["late"].duration == 2 and tip(model, "late", 0.5) == (1, 0, 3)


def test_morphs_and_their_curves(read):
    libraries = f"""<library_geometries><geometry id="tall" name="tall"><mesh>
{source("xyz", "0 0 0 1 0 0 0 6 3", "X", "Y", "Z")}<vertices><input semantic="POSITION"
source="#xyz"/></vertices></mesh></geometry></library_geometries><library_controllers>
<controller id="c"><morph source="#shape">{source("n", "tall", "T", kind="name")}
{source("w", "0.5", "W")}<targets><input semantic="MORPH_TARGET" source="#n"/>
<input semantic="MORPH_WEIGHT" source="#w"/></targets></morph></controller></library_controllers>"""
    model = read(
        f'<node id="a">{INSTANCE}</node>', libraries + animation("k", "w(0)", "0 1", "0 1")
    )
    assert model.bounds.max.y == 4
    _, morph = next(iter(played(model, "k", 0.25).query(Morph)))
    assert morph["tall"] == pytest.approx(0.25)


def test_a_face_with_a_hole(read):
    holed = {
        "0 0 0 1 0 0 0 2 3": "0 0 0 4 0 0 0 4 0 1 1 0 1 2 0 2 1 0",
        "<triangles": "<polygons",
        "<p>0 1 2</p></triangles>": "<ph><p>0 1 2</p><h>3 4 5</h></ph></polygons>",
    }
    a, b, c = triangles(read(swap=holed)).swapaxes(0, 1)
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == 7.5


@pytest.mark.parametrize(
    ("attribute", "color", "amount", "alpha"),
    [
        ("", "1 1 1 0.5", 0.5, 0.25),
        ('opaque="RGB_ZERO"', "1 1 1 1", 0.25, 0.75),
        ('opaque="RGB_ZERO"', "0 0 0 1", 1, 1),
        ("", "1 1 1 1", 0, 1),
    ],
)
def test_transparency(read, attribute, color, amount, alpha):
    clear = f"""<transparent {attribute}><color>{color}</color></transparent>
<transparency><float>{amount}</float></transparency></phong>"""
    assert read(swap={"</phong>": clear}).materials[0].color.a == pytest.approx(alpha)


def test_xml_as_careless_exporters_write_it(read):
    careless = {"<?xml": "\n<?xml", 'name="top"': 'name="R&D" x:y="\x01"', "0 0.25": "0 0,25"}
    model = read(swap=careless)
    assert model.nodes[1].name == "R&D" and model.meshes[0].uvs[2].tolist() == [0, 0.75]


def test_a_dangling_image_is_a_warning(read):
    model = read(swap={"<init_from>my%20wood.png</init_from>": ""})
    assert len(triangles(model)) == 1 and "wood" in model.warnings[0]
