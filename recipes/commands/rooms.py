"""Impulse responses of simulated rooms."""

from pathlib import Path

import numpy as np
import pyroomacoustics
import soundfile

from kws.frontend import RATE_HZ


def simulate_rooms(count: int, rt60_s: tuple[float, float], seed: int, out: Path) -> None:
    """Shoebox rooms of 3 to 7 m, with the speaker 1 to 4 m from the microphone."""
    rng = np.random.default_rng(seed)
    out.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        size_m = rng.uniform([3, 3, 2.4], [7, 6, 3.2])
        speaker = microphone = size_m
        while not 1 <= np.linalg.norm(speaker - microphone) <= 4:
            speaker, microphone = rng.uniform(0.4, size_m - 0.4, (2, 3))
        absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(*rt60_s), size_m)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(size_m, RATE_HZ, materials=walls, max_order=min(order, 50))
        room.add_source(speaker)
        room.add_microphone(microphone)
        room.compute_rir()
        response = room.rir[0][0]
        soundfile.write(out / f"{number}.wav", response / np.abs(response).max(), RATE_HZ, "FLOAT")


def simulate_test_rooms(count: int, out: Path) -> None:
    """The rooms in which recall is measured. Training never hears them."""
    simulate_rooms(count, (0.5, 0.5), 1, out / "validation")
    simulate_rooms(count, (0.5, 0.5), 2, out / "test")
