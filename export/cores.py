"""Which cores keep up with a job, from instruction counts that were fitted under emulation."""

import math
from typing import NamedTuple

from kws.export.job import Job
from kws.frontend import RATE_HZ
from kws.graph import Graph
from kws.phones.network import BLOCK_FRAMES, STRIDE

_CYCLES_PER_INSTRUCTION = 1.5  # allows for loads, branches and flash
_WINDOWS_PER_S = 6.5  # with a command every two seconds
_OUTPUTS_PER_SEARCHED_PHONE = 24  # a frame of one phone's search costs as much as these


class Core(NamedTuple):
    """The instructions that it takes."""

    per_mac: float
    per_output: float  # of a layer
    per_sample: float  # of a frame, in the front end


CORES = {
    "cortex-m0plus": Core(4.1, 165, 580),
    "cortex-m3": Core(1.75, 67, 68),
    "cortex-m4": Core(0.85, 49, 67),
    "cortex-m7": Core(0.9, 49, 67),
    "cortex-m33": Core(0.9, 49, 67),
    "cortex-m55": Core(0.06, 38, 66),
    "rv32imc": Core(2.5, 75, 106),
}


def instructions_per_s(job: Job, core: Core) -> float:
    def run(graph: Graph) -> float:
        outputs = sum(op.output.size for op in graph.operators if op.macs or op.name == "ADD")
        return core.per_mac * graph.macs + core.per_output * outputs

    frames_per_s = RATE_HZ / job.frontend.step_samples
    total = frames_per_s * job.frontend.frame_samples * core.per_sample
    for window in job.windows:
        grid = window.grid  # every tick is scored while a wake word has armed the others
        always = RATE_HZ / (grid.tick_samples if job.lineup.wake_words else grid.hop_samples)
        total += max(always, _WINDOWS_PER_S) * run(window.graph)
    for part in job.phones:
        searched = sum(len(way.filter.biases) for one in part.keywords for way in one.templates)
        search = searched * _OUTPUTS_PER_SEARCHED_PHONE * core.per_output
        total += frames_per_s * (run(part.graph) / BLOCK_FRAMES + search / STRIDE)
    return total


def clocks_mhz(job: Job) -> dict[str, int]:
    """The least at which each core keeps up."""
    return {
        name: math.ceil(instructions_per_s(job, core) * _CYCLES_PER_INSTRUCTION / 1e6)
        for name, core in CORES.items()
    }
