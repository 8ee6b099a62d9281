"""A matched filter: a long convolution, and then a long correlation."""

import numpy as np


def main(signal, taps, pulse):
    return np.correlate(np.convolve(signal, taps, "same"), pulse, "valid")


def inputs(rng):
    return [rng.standard_normal(40_000), np.hamming(1001) / 540, rng.standard_normal(500)]
