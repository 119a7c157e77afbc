"""What a peer hears. Runs in the peer's environment, started by peer_events.py.

peer_worker.py TASK ARGUMENTS   takes a JSON object of arguments and int16 on stdin; prints JSON
"""

import json
import math
import sys
from collections.abc import Callable
from functools import partial

from engines import RATE_HZ, Engine, micro_wakeword, pocket_sphinx, sphinx_decoder

REFRACTORY_S = 1.5  # pymicro-wakeword reports a word for as long as its score stays high
LOWEST_THRESHOLD = 1e-50
UTTERANCE_S = 10
# kws_search.c compares a score with log(threshold) >> 10, and reports that score less 1500.
LOG_BASE, SCORE_SHIFT, SCORE_OFFSET = 1.0001, 10, 1500


def events(make: Callable[..., Engine], **arguments: object) -> list[tuple[str, float]]:
    """Each word heard, and the time at which it was reported."""
    engine, found, last_s, time_s = make(**arguments), [], {}, 0.0
    while chunk := sys.stdin.buffer.read(2 * engine.chunk_samples):
        time_s += len(chunk) / 2 / RATE_HZ
        for word in engine.feed(chunk):
            if time_s - last_s.get(word, -math.inf) > REFRACTORY_S:
                last_s[word] = time_s
                found.append((word, time_s))
    return found


def sphinx_thresholds(phrases: list[str], phones: dict[str, str]) -> dict[str, float]:
    """For each phrase, the lowest threshold that nothing in the audio reaches."""
    thresholds = dict.fromkeys(phrases, LOWEST_THRESHOLD)
    decoder = sphinx_decoder(thresholds, phones)
    while utterance := sys.stdin.buffer.read(2 * UTTERANCE_S * RATE_HZ):
        decoder.start_utt()
        decoder.process_raw(utterance)
        decoder.end_utt()
        for segment in decoder.seg() or ():
            score = round(math.log(segment.prob, LOG_BASE)) + SCORE_OFFSET
            above = LOG_BASE ** ((score + 1.5) * 2**SCORE_SHIFT)
            thresholds[segment.word] = max(thresholds[segment.word], above)
    return thresholds


TASKS = {
    "micro_wakeword": partial(events, micro_wakeword),
    "pocket_sphinx": partial(events, pocket_sphinx),
    "sphinx_thresholds": sphinx_thresholds,
}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](**json.loads(sys.argv[2]))))
