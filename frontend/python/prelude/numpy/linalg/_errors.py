"""The exception of `numpy.linalg`."""


class LinAlgError(ValueError):
    pass
