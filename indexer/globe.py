"""Distances on the globe."""

import math

import numpy as np

from annotate.arrays import Array

KM_PER_DEGREE = 111.2
ROUGH_DECIMALS = 2
"""About a kilometre. A position that was inferred, or is a town's, must not look like a measured one."""


def degrees_east(start: float, longitudes: Array) -> Array:
    """The shorter way round, so from -180 up to 180."""
    return (longitudes - start + 180) % 360 - 180


def km_from(latitude: float, longitude: float, latitudes: Array, longitudes: Array) -> Array:
    """As on a flat map, which is true enough within a few hundred kilometres."""
    east = degrees_east(longitude, longitudes) * math.cos(math.radians(latitude))
    return np.asarray(np.hypot(east, latitudes - latitude) * KM_PER_DEGREE)


def unit_vectors(latitudes: Array, longitudes: Array) -> Array:
    north, east = np.radians(latitudes), np.radians(longitudes)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=1)


def are_near(points: Array, others: Array, km: float) -> Array:
    """For each pair of two lists of unit vectors."""
    return np.asarray(points @ others.T >= math.cos(math.radians(km / KM_PER_DEGREE)))
