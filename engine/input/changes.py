"""Input that is an event and not a state, held until a step takes it."""


class Changes:
    """What happened in one frame or fixed step, and what waits for the next."""

    __slots__ = (
        "delta", "next_delta", "next_presses", "next_releases", "next_repeats", "next_scroll",
        "next_text", "pressed", "released", "repeats", "scroll", "text",
    )  # fmt: skip

    def __init__(self) -> None:
        self.pressed: frozenset[str] = frozenset()
        self.released: frozenset[str] = frozenset()
        self.next_presses: dict[str, int] = {}
        self.next_releases: dict[str, int] = {}
        self.repeats = self.next_repeats = frozenset[str]()
        self.delta = self.next_delta = (0.0, 0.0)
        self.scroll = self.next_scroll = 0.0
        self.text = self.next_text = ""

    def advance(self) -> None:
        """One press and release of each button shows at a time, so that none is merged away."""
        self.pressed, self.released = frozenset(self.next_presses), frozenset(self.next_releases)
        if self.pressed or self.released:
            self.next_presses = {k: n - 1 for k, n in self.next_presses.items() if n > 1}
            self.next_releases = {k: n - 1 for k, n in self.next_releases.items() if n > 1}
        self.repeats, self.next_repeats = self.next_repeats, frozenset()
        self.delta, self.next_delta = self.next_delta, (0.0, 0.0)
        self.scroll, self.next_scroll = self.next_scroll, 0.0
        self.text, self.next_text = self.next_text, ""
