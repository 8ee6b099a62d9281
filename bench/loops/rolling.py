"""The z-score of each sample within a moving window, which skips missing values."""

import numpy as np

prange = range


def main(series, width):
    scores = np.full(len(series), np.nan)
    for i in prange(width - 1, len(series)):
        total, squares, count = 0.0, 0.0, 0
        for value in series[i - width + 1 : i + 1]:
            if not np.isnan(value):
                total += value
                squares += value * value
                count += 1
        if count > 1:
            mean = total / count
            scores[i] = (series[i] - mean) / np.sqrt((squares - count * mean * mean) / (count - 1))
    return scores


def inputs(rng):
    series = rng.standard_normal(200_000)
    series[rng.random(len(series)) < 0.01] = np.nan
    return [series, 50]
