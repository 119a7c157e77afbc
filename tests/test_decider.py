"""Arming, and the choice between detectors, on made-up sightings."""

import pytest

from kws import Detection
from kws.arming import Arming
from kws.decider import Decider
from kws.events import Sighting
from kws.vocabulary import Tuning, Vocabulary

MODEL, TYPED = ("on", "stop"), ("hey", "lights on", "stop the music", "stop")


class Stub:
    def __init__(self, labels):
        self.labels, self.tunings = labels, []

    def tune(self, words):
        self.tunings.append(words)

    def hurry(self, sample):
        pass

    def listen_from(self, start, sample):
        self.start = start


def run(script, wake=(), off=(), detectors=None, first_tick=0):
    """`script` has, by tenth of a second, a detector and the word that ended 0.3 s before."""
    detectors = detectors or [Stub(MODEL), Stub(TYPED)]
    words, arming, events = Vocabulary(MODEL + TYPED, wake), Arming(wake), []
    for word in off:
        words.switch(word, False)
    arming.observers.append(lambda change: events.append((change.armed, change.time)))
    decider = Decider(detectors, words, arming)
    for tick in range(200):
        now, sightings = (first_tick + tick) / 10, []
        if tick in script:
            index, label, *eased = script[tick]
            start = now - 0.3 - 0.4 * len(label.split())
            sightings = [(index, Sighting(Detection(label, now, 0.9), start, now - 0.3, *eased))]
        decider.prepare()
        events += [(one.label, one.time) for one in decider.decide(sightings, now, tick * 1600)]
    return events


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({10: (0, "on"), 12: (1, "lights on")}, ["lights on"]),
        ({10: (1, "lights on"), 12: (0, "on")}, ["lights on"]),
        ({10: (0, "stop"), 19: (1, "stop the music")}, ["stop the music"]),
        ({10: (0, "stop"), 11: (1, "stop")}, ["stop"]),
        ({10: (0, "stop"), 20: (1, "lights on")}, ["stop", "lights on"]),
    ],
)
def test_one_utterance_gives_one_event(script, expected):
    assert [label for label, _ in run(script)] == expected


def test_a_single_detector_is_never_held():
    assert run({10: (0, "stop")}, detectors=[Stub(TYPED)]) == [("stop", 1.0)]


def test_a_phrase_that_is_off_is_not_heard_as_its_last_word():
    events = run({10: (0, "on"), 12: (1, "lights on"), 50: (0, "on")}, off=["lights on"])
    assert [label for label, _ in events] == ["on"]


@pytest.mark.parametrize(("eased", "expected"), [(True, []), (False, ["stop"])])
def test_a_phrase_that_is_off_is_not_heard_as_a_faint_shorter_word(eased, expected):
    events = run({10: (0, "stop", eased), 12: (1, "lights on")}, off=["lights on"])
    assert [label for label, _ in events] == expected


def test_commands_count_only_while_armed_and_extend_the_time():
    command, model = (1, "lights on"), Stub(MODEL)
    script = {10: command, 30: (1, "hey"), 70: command, 110: command, 170: command}
    assert run(script, ["hey"], detectors=[model, Stub(TYPED)]) == [
        *[(True, 3.0), ("hey", 3.0)],
        *[("lights on", 7.0), ("lights on", 11.0), (False, 16.0)],
    ]
    assert model.tunings == [{}, dict.fromkeys(MODEL, Tuning(armed=True)), {}]
    assert model.start == pytest.approx(2.7)


def test_events_come_at_the_same_steps_however_long_it_has_run():
    def ticks(first):
        events = run({10: (1, "hey"), 20: (0, "on")}, wake=["hey"], first_tick=first)
        return tuple((what, round(10 * time) - first) for what, time in events)

    assert {ticks(first) for first in [*range(0, 700, 7), 6_048_000]} == {ticks(0)}


def test_a_wake_word_that_is_off_does_not_arm():
    assert run({10: (1, "hey"), 30: (0, "stop")}, ["hey"], off=["hey"]) == []
