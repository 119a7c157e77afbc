"""What kws aims at, beside what was measured."""

from collections.abc import Iterable
from typing import NamedTuple

from kws.bench.tables import table


class Target(NamedTuple):
    measure: str
    aim: str
    measured: str
    met: bool


def times_less(measure: str, ratio: float, aim: float) -> Target:
    return Target(measure, f"{aim:g} times less", f"{ratio:.2f} times less", ratio >= aim)


def at_most(measure: str, value: float, aim: float, unit: str) -> Target:
    return Target(measure, f"at most {aim:g} {unit}", f"{value:.3g} {unit}", value <= aim)


def targets_table(targets: Iterable[Target]) -> str:
    rows = [[*words, "yes" if met else "no"] for *words, met in targets]
    return table(["measure", "target", "measured", "met"], rows, labels=4)
