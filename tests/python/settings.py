"""A module with state, of which each test of namespaces_test.py loads its own copy."""

__version__ = 3
rate = 1.0
steps = 0


def scaled(x):
    return x * rate


def tick():
    global steps
    steps += 1


def forget():
    global steps
    del steps


def start():
    global added
    added = 7


def read_added():
    return added


def size(x):
    return abs(x)


def halves(n):
    return rate if n == 0 else halves(n - 1) / 2


class Base:
    def __init__(self):
        self.max = max(rate, 2.0)


class Derived(Base):
    def __init__(self):
        super().__init__()
        self.next = next(x for x in range(3, 5))
