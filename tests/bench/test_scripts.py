import re
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def test_the_pi_script_counts_each_engine_and_judges_the_target():
    command = [sys.executable, BENCHMARKS / "pi.py", "--cores", "cortex-a53", "--quick"]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    counts = {name: float(count) for name, count in re.findall(r"\| (.+?) +\| +(\S+) M", text)}
    ratio, met = re.search(r"3 times less +\| (\S+) times less +\| (\w+)", text).groups()

    assert counts["kws, tiny"] < counts["kws"] < counts["kws, hop 0.1"]
    assert counts["kws"] > 2 * (
        counts["kws `default`, front end"] + counts["kws `default`, network"]
    )
    assert abs(float(ratio) - counts["pymicro-wakeword"] / counts["kws"]) < 0.02
    assert float(ratio) >= 3 if met == "yes" else float(ratio) <= 3
