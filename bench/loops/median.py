"""A median filter over an image of bytes, which sorts a scratch window by insertion."""

import numpy as np

prange = range


def main(image, reach):
    height, width = image.shape
    out = image.copy()
    for y in prange(reach, height - reach):
        window = np.empty((2 * reach + 1) ** 2, image.dtype)
        for x in range(reach, width - reach):
            count = 0
            for row in range(y - reach, y + reach + 1):
                for column in range(x - reach, x + reach + 1):
                    value = image[row, column]
                    at = count
                    while at > 0 and window[at - 1] > value:
                        window[at] = window[at - 1]
                        at -= 1
                    window[at] = value
                    count += 1
            out[y, x] = window[count // 2]
    return out


def inputs(rng):
    return [rng.integers(0, 256, (300, 400), dtype=np.uint8), 1]
