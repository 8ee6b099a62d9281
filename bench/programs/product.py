"""A large product of matrices, scaled and added to a third."""


def main(a, b, c):
    return 1.5 * (a @ b) + 0.5 * c


def inputs(rng):
    return [rng.standard_normal(shape) for shape in ((900, 1000), (1000, 1100), (900, 1100))]
