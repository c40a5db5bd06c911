"""PLY, OFF and STL: formats that hold one surface, as tables of vertices and faces."""
