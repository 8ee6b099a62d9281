from geometry import Circle
from geometry import square as second_power


class Ring(Circle):
    def area(self):
        return super().area() - Circle(self.radius / 2).area()


def main(v):
    return Ring(v).area(), second_power(v), isinstance(Ring(1), Circle)


def inputs(rng):
    return [rng.random(3)]
