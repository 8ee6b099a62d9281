"""A filter over an image, which leaves out the taps beyond the border and scales the rest."""

import numpy as np

prange = range


def main(image, kernel):
    height, width = image.shape
    reach = kernel.shape[0] // 2
    out = np.zeros_like(image)
    for y in prange(height):
        for x in range(width):
            total = 0.0
            weight = 0.0
            for dy in range(-reach, reach + 1):
                for dx in range(-reach, reach + 1):
                    row, column = y + dy, x + dx
                    if row < 0 or row >= height or column < 0 or column >= width:
                        continue
                    tap = kernel[dy + reach, dx + reach]
                    total += tap * image[row, column]
                    weight += tap
            out[y, x] = total / weight
    return out


def inputs(rng):
    return [rng.random((480, 640)), np.outer(np.hamming(5), np.hamming(5))]
