"""A sibling that the programs of this folder import."""

import math

from units import SCALE


class Circle:
    def __init__(self, radius):
        self.radius = radius

    def area(self):
        return math.pi * square(self.radius)


def square(x):
    return x * x


def scaled(x, by=SCALE):
    return x * by
