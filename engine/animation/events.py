"""What animators tell the world."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClipEnded:
    """An event: a clip that does not loop reached its end, or its start if played backward."""

    entity: int
    clip: str
    layer: str = ""


@dataclass(frozen=True)
class MarkPassed:
    """An event: a playing clip passed one of its `marks`."""

    entity: int
    clip: str
    mark: str
    layer: str = ""


@dataclass(frozen=True)
class StateEntered:
    """An event: a `StateMachine` went to `state`. `previous` is "" at its start."""

    entity: int
    state: str
    previous: str = ""
