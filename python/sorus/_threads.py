"""How many threads compiled code uses."""

import operator

from . import _core


def set_num_threads(count: int) -> None:
    """Limits every later call in this process to `count` threads. Results do not depend on it."""
    if operator.index(count) < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _core.set_num_threads(min(operator.index(count), 2**31 - 1))


def get_num_threads() -> int:
    """The threads that a call may use, which are never more than the process's cores."""
    return _core.get_num_threads()
