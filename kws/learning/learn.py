"""Takes of new words to an ordinary int8 model."""

import math
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from kws.calibration.calibrate import quantized
from kws.calibration.thresholds import scan_speech
from kws.data.corpus import log
from kws.data.takes import FEWEST_TAKES, Take, load_takes
from kws.errors import KwsError
from kws.labels import UNKNOWN, normal_word
from kws.learning import backbone
from kws.learning.comparison import Previous
from kws.learning.examples import prepare_examples
from kws.learning.negatives import generated_speech
from kws.learning.report import LearningReport, judge, scan_generated
from kws.learning.request import Request
from kws.learning.synthetic import SYNTHESIZED, synthesize
from kws.model import load_window
from kws.training import networks
from kws.training.batches import Mix
from kws.training.fit import Schedule, fit
from kws.training.float_model import float_model
from kws.window_model import WindowModel
from kws.windows import Grid

_SCHEDULE = Schedule(
    epochs=8,
    epoch_examples=8192,
    learning_rate=0.006,
    weight_decay=0.0,
    word_loss=0.0,
    mix=Mix(
        keywords=0.3,
        other_words=0.27,
        cut_off=0.05,
        run_together=0,
        speech=0.35,
        silence=0.12,
        overhang=0,
        nearest_neighbour=0.04,
        noise_chance=0.8,
        lowest_snr_db=-3,
    ),
)
_LONG_SCHEDULE, _PLENTY_OF_TAKES = replace(_SCHEDULE, epochs=14), 50
_STRANGER_LOG_ODDS = 1.0  # voices that the takes do not have score about this much lower


def learn(request: Request) -> tuple[WindowModel, LearningReport]:
    base, seed = load_window("default"), request.seed
    rng = np.random.default_rng([seed, 1])  # not the stream that the examples are drawn from
    keep = tuple(dict.fromkeys(map(normal_word, request.keep)))
    if strangers := [word for word in keep if word not in base.keywords]:
        commands = ", ".join(base.keywords)
        raise KwsError(f"cannot keep {', '.join(strangers)}: the built-in commands are {commands}")
    previous = Previous.at(request.out)
    known = [*request.script.words, *(previous.model.keywords if previous else ())]
    takes, asked, unknown = (
        load_takes(request.data, base.frontend, known) if request.data else ([], [], [])
    )
    takes += synthesize(request.script, base.frontend, rng)
    words = _checked_words(takes, [*asked, *request.script.words], keep)
    taught, held_out = _hold_out(takes, rng)
    keywords = tuple(dict.fromkeys((*words, *keep)))
    plenty = sum(take.path != SYNTHESIZED for take in taught) >= _PLENTY_OF_TAKES
    schedule = replace(_LONG_SCHEDULE if plenty else _SCHEDULE, seed=seed)
    log.info("making examples of %s from %d takes", ", ".join(words), len(taught))

    with tempfile.TemporaryDirectory(prefix="kws-") as folder:
        dataset = prepare_examples(taught, held_out, unknown, keywords, request, Path(folder))
        inherit = partial(backbone.inherit, labels=dataset.labels)
        network, history = fit(backbone.LAYERS, dataset, schedule, start_from=inherit)
        networks.favour(network, range(len(words)), _STRANGER_LOG_ODDS)
        model = float_model(
            network, backbone.LAYERS, dataset, asdict(schedule) | {"history": history}
        )
        provenance = {
            "data": {"takes": Counter(take.word for take in taught)},
            "credits": base.provenance.get("credits", []),
        }
        # A long phrase lies whole in fewer windows than a command does.
        window_ticks = math.ceil(model.window_frames / Grid.of(model.frontend).tick_frames)
        smoothing = replace(model.smoothing, mean_ticks=4, gate=0.25, hold_ticks=window_ticks)
        model = replace(model, smoothing=smoothing, provenance=model.provenance | provenance)
        log.info("quantizing, and setting thresholds")
        model = quantized(model, dataset, request.targets.most_loss_points)
        if real := bool(dataset.validation_speech):
            negatives = scan_speech(model, dataset.validation_speech)
        else:
            negatives = [scan_generated(model, np.concatenate(generated_speech(rng)))]
    model, report = judge(model, held_out, negatives, real, request.targets.false_accepts_per_hour)
    if previous is None and set(words) & set(base.keywords):
        previous = Previous("the default model", base)
    if previous:
        comparison = previous.compared(model, report, held_out, dataset.validation_speech)
        report = replace(report, comparison=comparison)
    return model, report


def _checked_words(takes: Sequence[Take], asked: Sequence[str], keep: Sequence[str]) -> list[str]:
    words = list(dict.fromkeys(asked))
    if not words:
        raise KwsError(
            "there is no word to learn: give a folder with one folder of takes per word, or --say"
        )
    counts = Counter(take.word for take in takes)
    for word in words:
        if counts[word] < FEWEST_TAKES and word not in keep:
            raise KwsError(
                f"{word!r} has {counts[word]} usable takes and needs at least {FEWEST_TAKES}: "
                "add some with `kws record`"
            )
    return words


def _hold_out(takes: Sequence[Take], rng: np.random.Generator) -> tuple[list[Take], list[Take]]:
    """A fifth of each word's takes, up to 20. Recordings, where there are enough, not synthesis."""
    held: set[int] = set()
    for word in dict.fromkeys(take.word for take in takes):
        own = [index for index, take in enumerate(takes) if take.word == word]
        recorded = [index for index in own if takes[index].path != SYNTHESIZED]
        pool = recorded if len(recorded) >= FEWEST_TAKES else [i for i in own if i not in recorded]
        if word != UNKNOWN:  # every known mistake is worth more as a training example
            held.update(rng.permutation(pool)[: min(len(pool) // 5, 20)].tolist())
    return [t for i, t in enumerate(takes) if i not in held], [takes[i] for i in sorted(held)]
