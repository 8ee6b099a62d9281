"""How near a program comes to the limits of the machine, which roof.cc measures."""

import functools
import subprocess
from dataclasses import dataclass

from peers import BENCH


@dataclass
class Work:
    """The least that a program must do, if it makes one pass over its arrays for each time step.

    Scalar programs wait for single results, and so have no entry.
    """

    flops: float = 0  # Of its matrix products, in f32. One in f64 counts twice.
    footprint: float = 0  # The bytes of the arrays that each pass reads or writes.
    passes: float = 1  # An array that is updated is passed twice.


WORK = {
    "acoustics": Work(footprint=2 * 8 * 300 * 100**2, passes=1.5 * 24),
    "channel": Work(footprint=2 * 8 * 120**2, passes=1.5 * 500),
    "covariance": Work(flops=2 * 2 * 2000 * 400**2),
    "diffusion": Work(footprint=8 * 80 * (132**2 + 2 * 128**2)),
    "embedding": Work(footprint=2 * 2048 * (20 * (256 + 8) + 256)),
    "gaussian_field": Work(flops=2 * 1200**3 / 3),
    "gelu": Work(footprint=2 * 4 * 2048 * 1024),
    "heat": Work(footprint=8 * 400**2, passes=2 * 100),
    "kmeans": Work(footprint=8 * 10_000 * 16, passes=2 * 5),
    "knapsack": Work(footprint=8 * 201 * 2501, passes=2),
    "long_filter": Work(flops=2 * 2 * (40_000 * 1001 + 39_501 * 500)),
    "mandelbrot": Work(footprint=(16 + 16 + 8) * 75_000, passes=1.6 * 40),
    "maxwell": Work(footprint=3 * 8 * 300**2, passes=2 * 100),
    "minilm": Work(flops=2 * 6 * 128 * 384 * (4 * 384 + 2 * 1536 + 2 * 128)),
    "mlp_step": Work(flops=2 * 128 * (2 * 784 * 256 + 3 * 256 * 128 + 3 * 128 * 10)),
    "norm_softmax": Work(footprint=2 * 4 * 2048 * 768),
    "normal_product": Work(footprint=8 * 3000 * 2500),
    "product": Work(flops=2 * 2 * 900 * 1000 * 1100),
    "resnet50": Work(flops=2 * 4.09e9),
    "resolvent": Work(flops=2 * 16 * 8 * (100**3 / 3 + 200 * 100**2)),
    "rod": Work(footprint=2 * 8 * 16_000, passes=2 * 1000),
    "row_stack": Work(flops=2 * 2 * 80 * 70 * 128**2),
    "shortest_paths": Work(footprint=4 * 400**2, passes=2 * 400),
    "spectral": Work(footprint=4 * 128**2 * (2 * 4 * 16 + 8)),
    "transformer": Work(flops=2 * 12 * 64 * 128 * (384 + 128 + 2 * 512 + 2 * 64)),
    "zip_concat": Work(footprint=3 * 4 * 1024**2),
}


@functools.cache
def roof(*footprint: int) -> float:
    return float(subprocess.check_output([BENCH.parent / "build/bin/roof", *map(str, footprint)]))


def share(name: str, seconds: float) -> str:
    """Of the peak FLOP/s, or of the bandwidth that plain loops reach over as much memory."""
    work = WORK.get(name)
    if work and work.flops:
        return f"{work.flops / seconds / roof():.0%} of {roof() / 1e9:.0f} GFLOP/s"
    if work:
        bandwidth = roof(int(work.footprint))
        return f"{work.footprint * work.passes / seconds / bandwidth:.0%} of {bandwidth / 1e9:.0f} GB/s"
    return ""
