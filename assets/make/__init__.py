"""Generates every asset from formulas and fixed seeds: `python -m engine.assets.make`."""

from pathlib import Path

from engine.assets.make import fox, nature, pictures, props, ruins, slime, sounds

MODELS = {
    "wall.obj": ruins.wall,
    "floor.obj": ruins.floor,
    "column.glb": ruins.column,
    "stump.glb": ruins.stump,
    "arch.glb": ruins.arch,
    "plaza.glb": ruins.plaza,
    "crate.obj": props.crate,
    "barrel.obj": props.barrel,
    "brazier.glb": props.brazier,
    "gem.glb": props.gem,
    "island.glb": nature.island,
    "rock.glb": nature.rock,
    "tree.glb": nature.tree,
    "tuft.glb": nature.tuft,
    "flowers.glb": nature.flowers,
    "fox.glb": fox.fox,
    "slime.glb": slime.slime,
}


def make(folder: Path) -> None:
    """Write `models/`, `pictures/` and `sounds/` in a folder."""
    for kind in ("models", "pictures", "sounds"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for name, build in MODELS.items():
        # An OBJ's maps are named by their content, so new ones would not replace the old.
        for stale in (folder / "models").glob(f"{Path(name).stem}_{'[0-9a-f]' * 12}.*"):
            stale.unlink()
        if lost := build().save(folder / "models" / name):
            raise ValueError(f"{name} cannot hold all of its model: {'; '.join(lost)}")
    pictures.write(folder / "pictures")
    sounds.write(folder / "sounds")
