"""3MF files with materials, and as slicers write them."""

import json
import zipfile

import numpy as np
import pytest
from fbx_files import png

from engine import AssetError, load


def mesh(first="", second=""):
    corners = "".join(f'<vertex x="{x}" y="{y}" z="0"/>' for x in (0, 1000) for y in (0, 1000))
    faces = f'<triangle v1="0" v2="2" v3="1" {first}/><triangle v1="2" v2="3" v3="1" {second}/>'
    return f"<mesh><vertices>{corners}</vertices><triangles>{faces}</triangles></mesh>"


def model(resources, build='<item objectid="1"/>'):
    return f"<model><resources>{resources}</resources><build>{build}</build></model>"


@pytest.fixture
def read(tmp_path):
    def read(root, parts=()):
        with zipfile.ZipFile(tmp_path / "a.3mf", "w") as archive:
            for name, content in {"3D/3dmodel.model": root, **dict(parts)}.items():
                archive.writestr(name, content)
        return load(tmp_path / "a.3mf")

    return read


def areas(loaded):
    """What shows of each colour, in square metres."""
    found = {}
    for _, part, positions in loaded.posed():
        a, b, c = positions[part.mesh.triangles].swapaxes(0, 1)
        color = tuple(round(channel) for channel in part.material.color[:3])
        found[color] = found.get(color, 0) + round(float(np.cross(b - a, c - a)[:, 1].sum()) / 2, 4)
    return found


def test_a_bambu_project_has_its_parts_names_filaments_and_paint(read):
    uses = "".join(
        f'<component p:path="/3D/Objects/my%20part.model" objectid="{n}"/>' for n in "12"
    )
    # Quartered, with the middle in filament 3 and the rest unpainted.
    objects = f"""<object id="1">{mesh('paint_color="0000C3"')}</object>
        <object id="2">{mesh()}</object>"""
    settings = """<config><object id="1"><metadata key="name" value="tile"/>
        <metadata key="extruder" value="2"/><part id="2" subtype="modifier_part"/>
        </object></config>"""
    colors = json.dumps({"filament_colour": ["#FF0000", "#00FF00", "#0000FF"]})
    loaded = read(
        model(f'<object id="1"><components>{uses}</components></object>'),
        {
            "3D/Objects/My part.model": model(objects, ""),
            "Metadata/model_settings.config": settings,
            "Metadata/project_settings.config": colors,
        },
    )
    assert loaded.nodes[1].name == "tile" and areas(loaded) == {(0, 1, 0): 0.875, (0, 0, 1): 0.125}


def test_a_prusa_project_hides_its_modifiers(read):
    settings = """<config><object id="1"><volume firstid="0" lastid="0"/>
        <volume firstid="1" lastid="1"><metadata key="volume_type" value="SupportBlocker"/></volume>
        </object></config>"""
    parts = {
        "Metadata/Slic3r_PE_model.config": settings,
        "Metadata/Slic3r_PE.config": '; extruder_colour = ""\n; filament_colour = #FF0000\n',
    }
    assert areas(read(model(f'<object id="1">{mesh()}</object>'), parts)) == {(1, 0, 0): 0.5}


def test_materials_colours_and_layered_textures(read):
    groups = """<basematerials id="5"><base name="a" displaycolor="#FF0000"/>
        <base name="b" displaycolor="#0000FF"/></basematerials>
        <m:colorgroup id="6"><m:color color="#FF0000"/><m:color color="#00FF00"/></m:colorgroup>
        <m:texture2d id="7" path="/3D/clear.png"/>
        <m:texture2dgroup id="8" texid="7"><m:tex2coord u="0.5" v="0.25"/></m:texture2dgroup>
        <m:multiproperties id="9" pids="5 8"><m:multi pindices="1 0"/></m:multiproperties>"""

    def parts(*faces):
        root = model(f'{groups}<object id="1" pid="5" pindex="1">{mesh(*faces)}</object>')
        return read(root, {"3D/clear.png": png([[(255, 255, 255, 0)]])}).nodes[1].parts

    assert [part.material.name for part in parts('p1="0"')] == ["a", "b"]
    colored, layered = parts('pid="6" p1="0" p2="1" p3="0"', 'pid="9" p1="0"')
    assert colored.mesh.colors[colored.mesh.triangles[0]].argmax(axis=1).tolist() == [0, 1, 0]
    assert np.allclose(layered.mesh.uvs, (0.5, 0.75))
    assert layered.material.color_map.pixels.tolist() == [[[0, 0, 255, 255]]]


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (
            model('<object id="1"><components><component objectid="1"/></components></object>'),
            "cycle",
        ),
        (model(""), "has no object '1'"),
        (
            model(f'<object id="1">{mesh().replace("3", "9").replace("v9", "v3")}</object>'),
            "out of range",
        ),
        ('<!DOCTYPE a [<!ENTITY b "c">]><model/>', "entities"),
    ],
)
def test_broken_files_are_refused(read, root, cause):
    with pytest.raises(AssetError, match=cause):
        read(root)


def test_triangles_beside_a_lattice_keep_their_colours(read):
    beams = '<beamlattice><beams><beam v1="0" v2="3"/></beams></beamlattice></mesh>'
    red = '<basematerials id="2"><base displaycolor="#FF0000"/></basematerials>'
    green = '<colorgroup id="3"><color color="#00FF00"/></colorgroup>'
    shape = mesh('pid="2"', 'pid="3"').replace("</mesh>", beams)
    loaded = read(model(f'{red}{green}<object id="1">{shape}</object>'))
    first, second, lines = loaded.nodes[1].parts
    assert first.material.color[:3] == pytest.approx((1, 0, 0)) and lines.mesh.topology == "lines"
    assert second.mesh.colors.tolist() == [[0, 1, 0]] * 3
