"""The benchmark scripts, as far as their results do not depend on the clock."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
PEER = "pymicro-wakeword"


@pytest.fixture(scope="module")
def a53():
    """The figures that pi.py prints for an emulated Cortex-A53, by the name of their row."""
    command = [sys.executable, BENCHMARKS / "pi.py", "--cores", "cortex-a53", "--quick"]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = re.findall(r"^\| (.+?) +\| +([\d.]+)(?: M)? \|$", text, re.M)
    return {name: float(figure) for name, figure in rows}


def test_kws_runs_at_most_a_third_of_the_lightest_peers_instructions(a53):
    assert 3 * a53["kws"] <= a53[PEER]


def test_the_printed_ratio_is_that_of_the_counts(a53):
    assert a53[f"{PEER} / kws"] == pytest.approx(a53[PEER] / a53["kws"], abs=0.06)


def test_a_hundred_typed_keywords_cost_at_most_twice_what_one_does(a53):
    assert a53["kws, 100 typed keywords"] <= 2 * a53["kws, 1 typed keyword"]


def test_a_model_that_waits_for_its_wake_word_costs_next_to_nothing(a53):
    assert a53["kws, typed wake word"] <= 1.01 * a53["kws, 1 typed keyword"]


def test_a_smaller_model_and_a_longer_hop_run_fewer_instructions(a53):
    assert a53["kws, tiny"] < a53["kws"] < a53["kws, hop 0.1"]


def test_a_second_of_audio_costs_at_least_its_two_windows(a53):
    assert a53["kws"] > 2 * (a53["kws `default`, front end"] + a53["kws `default`, network"])
