import geometry
import units as u

SCALE = 7


def square(x):
    return -x


def main(x):
    return geometry.Circle(x).area(), square(x), geometry.scaled(SCALE), geometry.SCALE, u.PREFIXES["kilo"]


def inputs(rng):
    return [1.5]
