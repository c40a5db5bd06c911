"""glTF 2.0: reading .gltf and .glb files, and writing .glb."""

from engine.formats.gltf.reader import read

__all__ = ["read"]
