"""glTF 2.0: reading .gltf and .glb files, and writing .glb."""
