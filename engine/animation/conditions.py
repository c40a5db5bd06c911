"""A transition's condition, such as "speed > 0.1 and not grounded". It is parsed, never run."""

import functools
import operator
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_TERM = re.compile(r"(not )?([^\W\d]\w*) ?(?:([<>]=?|[=!]=) ?(-?(?:\d+\.?\d*|\.\d+)))?")


class Term(NamedTuple):
    """One parameter compared with one number."""

    parameter: str
    compare: Callable[[float, float], bool]
    number: float
    negated: bool


@functools.lru_cache(1024)
def parse(condition: str) -> list[list[Term]]:
    """The alternatives, each of which is terms that must all hold. Raises `ValueError`."""
    spaced = " ".join(condition.split())
    return (
        [list(map(_term, part.split(" and "))) for part in spaced.split(" or ")] if spaced else [[]]
    )


def _term(text: str) -> Term:
    if not (match := _TERM.fullmatch(text)):
        raise ValueError(
            f"{text!r} is not understood: join terms such as 'speed > 0.1', 'jump' or "
            "'not grounded' with 'and' and 'or'"
        )
    negated, parameter, comparison, number = match.groups()
    return Term(parameter, _COMPARISONS[comparison or "!="], float(number or 0), bool(negated))


def holds(condition: str, values: Mapping[str, float]) -> bool:
    """An empty condition always holds, and a parameter that has no value is 0."""
    return any(
        all(t.compare(values.get(t.parameter, 0), t.number) != t.negated for t in terms)
        for terms in parse(condition)
    )
