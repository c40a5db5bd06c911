"""Builds COLLADA files for tests, straight from the specification."""

INSTANCE = """<instance_geometry url="#shape"><bind_material><technique_common>
<instance_material symbol="slot" target="#paint"/></technique_common></bind_material>
</instance_geometry>"""


def source(name, values, *params, kind="float"):
    words, stride = str(values).split(), 16 if params == ("TRANSFORM",) else len(params)
    tag = "Name_array" if kind == "name" else "float_array"
    fields = "".join(f'<param name="{param}" type="{kind}"/>' for param in params)
    return f"""<source id="{name}"><{tag} id="{name}-a" count="{len(words)}">{values}</{tag}>
<technique_common><accessor source="#{name}-a" count="{len(words) // stride}" stride="{stride}">
{fields}</accessor></technique_common></source>"""


def collada(nodes=f'<node id="top" name="top">{INSTANCE}</node>', libraries=""):
    """Inches, with Z up, and a line beside the triangle."""
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.0254"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="wood"><init_from>my%20wood.png</init_from></image></library_images>
<library_effects><effect id="look"><profile_COMMON><technique sid="common"><phong>
<diffuse><texture texture="wood" texcoord="UV"/></diffuse><shininess><float>30</float></shininess>
</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint" name="paint"><instance_effect url="#look"/></material>
</library_materials><library_geometries><geometry id="shape"><mesh>
{source("xyz", "0 0 0 1 0 0 0 2 3", "X", "Y", "Z")}{source("st", "0 0 1 0 0 0.25", "S", "T")}
<vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
<triangles count="1" material="slot"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#st" offset="0"/><p>0 1 2</p></triangles>
<lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1</p></lines>
</mesh></geometry></library_geometries>{libraries}
<library_visual_scenes><visual_scene id="all">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#all"/></scene></COLLADA>""".encode()
