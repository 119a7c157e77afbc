import json

import pytest
import soundfile
from emulated_pi import CORES, run_python
from support import RATE_HZ, run_kws, say, spaced

from kws import KwsError
from kws.model import load_window

COUNT_LOOPS = """
import platform
from instructions import executed

def count(loops):
    began = executed()
    for _ in range(loops):
        pass
    return executed() - began

count(10_000)
print(platform.machine(), count(100_000), count(100_000), count(300_000))
"""


@pytest.fixture(scope="module")
def listen(tmp_path_factory):
    """Arguments that listen to a recording of every keyword."""
    path = tmp_path_factory.mktemp("pi") / "words.wav"
    soundfile.write(path, spaced([say(word) for word in load_window().keywords], 1.73), RATE_HZ)
    return ["listen", "--input", path, "--json", "--sensitivity", "1"]


@pytest.mark.parametrize("core", CORES)
def test_aarch64_hears_what_this_machine_hears(core, listen):
    here = list(map(json.loads, run_kws(*listen).stdout.splitlines()))
    there = list(map(json.loads, run_python(core, ["-m", "kws", *listen]).splitlines()))

    assert len(here) >= 5
    # Each core has kernels of its own, which may round a score the other way.
    assert there == [found | {"score": pytest.approx(found["score"], abs=0.02)} for found in here]


def test_instruction_counts_repeat_and_grow_with_the_work():
    machine, *counts = run_python("cortex-a53", ["-c", COUNT_LOOPS]).split()
    once, again, thrice = map(int, counts)

    assert machine == "aarch64"
    assert once > 100_000
    assert again == pytest.approx(once, rel=0.001)
    assert thrice == pytest.approx(3 * once, rel=0.01)


def test_a_failure_on_the_pi_is_reported_with_its_cause():
    with pytest.raises(KwsError, match=r"cortex-a53.*ZeroDivisionError"):
        run_python("cortex-a53", ["-c", "1 / 0"])


def test_a_missing_emulator_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(KwsError, match="qemu-user"):
        run_python("cortex-a53", ["-c", ""])
