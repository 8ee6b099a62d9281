"""The attributes of slices."""

from . import ranges

start = ranges.start
stop = ranges.stop
step = ranges.step
