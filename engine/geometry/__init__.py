"""Welding, normals, tangents and triangulation: arrays in, arrays out."""
