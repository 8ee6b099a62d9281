"""Trains a small spectral network to smooth and shift signals: sorus run examples/spectral_network.py"""

import numpy as np
from sorus import hyper_map, value_and_grad

POINTS, MODES = 32, 4


def network(weights, signals):
    """Multiplies the lowest modes by complex weights, and adds a pointwise path."""
    spectrum = np.fft.rfft(signals)[:, :MODES] * weights["modes"]
    return np.fft.irfft(spectrum, POINTS) + weights["gain"] * np.tanh(signals)


def loss(weights, signals, targets):
    return np.mean((network(weights, signals) - targets) ** 2)


def main(steps=60):
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    phases = np.arange(8.0)[:, None]
    clean = np.sin(angles + phases) + 0.5 * np.cos(3 * angles - 2 * phases)
    signals, targets = clean + 0.3 * np.sin(11 * angles + phases**2), np.roll(clean, 2, axis=1)

    weights = {"modes": np.zeros(MODES, complex), "gain": 0.5}
    first = loss(weights, signals, targets)
    for step in range(steps):
        value, slopes = value_and_grad(loss)(weights, signals, targets)
        weights = hyper_map(lambda w, g: w - 0.8 * g, weights, slopes)
        if step % 10 == 0:
            print(f"step {step:2}: loss {value:.4f}")
    last = loss(weights, signals, targets)
    assert last < first / 100, "the loss has not fallen"
    return last
