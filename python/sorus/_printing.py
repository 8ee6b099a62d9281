"""Shows an array for compiled code, whose own printer knows only NumPy's default options."""

from typing import Any

import numpy as np

_DEFAULTS = {
    "edgeitems": 3,
    "floatmode": "maxprec",
    "infstr": "inf",
    "linewidth": 75,
    "nanstr": "nan",
    "precision": 8,
    "sign": "-",
    "threshold": 1000,
}


def show(array: Any, is_repr: bool) -> str | None:
    """None under the default options. Those that are not listed are off by default."""
    options = np.get_printoptions().items()
    if all(value == _DEFAULTS[name] if name in _DEFAULTS else not value for name, value in options):
        return None
    return repr(array) if is_repr else str(array)
