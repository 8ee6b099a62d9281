"""The operator of the normal equations on a vector: two products that read one large matrix."""


def main(a, x):
    return (a @ x) @ a


def inputs(rng):
    return [rng.standard_normal((3000, 2500)), rng.standard_normal(2500)]
