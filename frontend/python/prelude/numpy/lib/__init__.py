"""The functions of NumPy that are composed from those of `_core`."""
