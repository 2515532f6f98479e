"""Writes made-up recordings in the form that record.ino prints, to try the example without a sensor.

    python simulate.py recordings.csv

An ADXL335 on an Uno reads about 338 at rest and 68 more for each g. Each wearer has a tilt, a pace and a
vigour of their own.
"""

import sys
from pathlib import Path

import numpy as np

RATE, SECONDS, WEARERS = 50, 20, 6
MOTIONS = {  # cycles a second, and g along each axis
    "rest": (0.3, [0.01, 0.01, 0.01]),
    "walk": (1.8, [0.15, 0.1, 0.3]),
    "run": (2.8, [0.5, 0.3, 1.0]),
    "wave": (2.2, [0.1, 0.9, 0.2]),
}


def lines(rng: np.random.Generator) -> list[str]:
    time, found = np.arange(RATE * SECONDS)[:, None] / RATE, ["wearer,activity,x,y,z"]
    for wearer in range(WEARERS):
        gravity, pace, vigour = rng.normal([0, 0, 1], 0.15), rng.uniform(0.85, 1.15), rng.uniform(0.7, 1.3)
        for activity, (pitch, size) in MOTIONS.items():
            phase = (
                2 * np.pi * pitch * pace * time + rng.normal(0, 0.04, time.shape).cumsum(axis=0) + [0, 1, 2]
            )
            motion = vigour * np.array(size) * (np.sin(phase) + 0.3 * np.sin(2 * phase))
            counts = np.rint(rng.normal(338 + 68 * (gravity + motion), 1.5)).astype(int)
            found += [f"wearer {wearer},{activity},{x},{y},{z}" for x, y, z in counts]
    return found


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(lines(np.random.default_rng(0))) + "\n")
