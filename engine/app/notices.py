"""What a running window has to say."""

import sys

from engine.errors import printable


def tell(message: str) -> None:
    """Print one line on stderr."""
    print(printable(message), file=sys.stderr, flush=True)
