"""Casts a ray through each pixel at some spheres, and another towards the light: helpers on tuples."""

import math

import numpy as np

prange = range


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def unit(v):
    length = math.sqrt(dot(v, v))
    return v[0] / length, v[1] / length, v[2] / length


def offset(point, spheres, s):
    return point[0] - spheres[s, 0], point[1] - spheres[s, 1], point[2] - spheres[s, 2]


def distance(origin, direction, spheres, s):
    away = offset(origin, spheres, s)
    half = dot(away, direction)
    discriminant = half * half - dot(away, away) + spheres[s, 3] ** 2
    if discriminant < 0.0:
        return math.inf
    t = -half - math.sqrt(discriminant)
    return t if t > 1e-6 else math.inf


def first_hit(origin, direction, spheres):
    hit, least = -1, math.inf
    for s in range(len(spheres)):
        t = distance(origin, direction, spheres, s)
        if t < least:
            hit, least = s, t
    return hit, least


def main(spheres, height, width):
    image = np.zeros((height, width))
    light = unit((1.0, 1.0, -1.0))
    for y in prange(height):
        for x in range(width):
            ray = unit(((x - width / 2) / width, (height / 2 - y) / width, 1.0))
            hit, t = first_hit((0.0, 0.0, 0.0), ray, spheres)
            if hit < 0:
                continue
            point = t * ray[0], t * ray[1], t * ray[2]
            image[y, x] = 0.1
            if first_hit(point, light, spheres)[0] < 0:
                image[y, x] += 0.9 * max(dot(unit(offset(point, spheres, hit)), light), 0.0)
    return image


def inputs(rng):
    return [rng.uniform((-4, -3, 8, 0.4), (4, 3, 14, 1.1), (16, 4)), 360, 480]
