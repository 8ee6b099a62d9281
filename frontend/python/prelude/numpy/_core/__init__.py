"""Arrays, dtypes and ufuncs, on which the rest of NumPy is built."""
