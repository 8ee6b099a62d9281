"""A change of basis at each point of a grid: a stack of row vectors times one matrix."""


def main(field, basis):
    rows, columns, n = field.shape
    return (field.reshape(rows, columns, 1, n) @ basis).reshape(rows, columns, n)


def inputs(rng):
    return [rng.random((80, 70, 128)), rng.random((128, 128))]
