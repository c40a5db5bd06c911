"""Between a Phong exponent and the roughness of a highlight as wide (Walter et al. 2007)."""


def roughness_of(shininess: float) -> float:
    return float((2 / (max(shininess, 0) + 2)) ** 0.25)


def shininess_of(roughness: float) -> float:
    """At most 1000, where MTL's range ends."""
    return min(2 / max(roughness, 1e-3) ** 4 - 2, 1000)
