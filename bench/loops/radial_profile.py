"""The mean of an image over each ring around a point: a weighted histogram and a plain one."""

import math

import numpy as np


def main(image, centre_y, centre_x, ring_width, rings):
    totals = np.zeros(rings)
    counts = np.zeros(rings, np.int64)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            ring = int(math.sqrt((y - centre_y) ** 2 + (x - centre_x) ** 2) / ring_width)
            if ring < rings:
                totals[ring] += image[y, x]
                counts[ring] += 1
    return totals / np.maximum(counts, 1)


def inputs(rng):
    return [rng.random((1200, 1400), dtype=np.float32), 580.3, 711.8, 2.5, 250]
