"""The search, on made-up outputs of the network."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kws.phones.inventory import BLANK, EMBEDDING, OUTPUTS, tokens
from kws.phones.keywords import Keyword
from kws.phones.lexicon import Lexicon
from kws.phones.search import KeywordSearch
from kws.phones.templates import NATS_PER_STEP, Filter, Template
from kws.phones.trellis import COLUMNS, FrameCosts, Trellis, align

pronounce = Lexicon().pronounce


def said(*texts, gap=1, pause=40):
    """Each phone for one frame, 8 nats above the others, then `gap` frames of blank."""
    frames = []
    for text in texts:
        for token in tokens(pronounce(text)[0]):
            frames += [token, *[(BLANK, None)] * gap]
        frames += [(BLANK, None)] * pause
    logits = np.zeros((len(frames), OUTPUTS + EMBEDDING), np.float32)
    for row, (phone, position) in zip(logits, frames, strict=True):
        row[phone] = 8
        if position is not None:
            row[BLANK + 1 + position] = 4
    return FrameCosts()(logits)


def keyword(text, threshold):
    (way,) = pronounce(text)
    word_limits = tuple(5.0 + len(word) for word in way)
    return Keyword(text, (Template(way, Filter.neutral(way), threshold, word_limits),))


def search(*texts, threshold=9.0):
    return KeywordSearch([keyword(t, threshold) for t in texts])


def heard(searcher, costs):
    return [match.label for match in searcher.push(costs)]


def test_a_keyword_is_found_once_in_a_sentence():
    assert heard(search("hey toaster"), said("oh hey toaster make toast")) == ["hey toaster"]


def test_keywords_with_no_pause_between_are_each_found():
    spoken = ["hey toaster", "lights on", "lights on"]
    assert heard(search("hey toaster", "lights on"), said(" ".join(spoken))) == spoken


@pytest.mark.parametrize("gap", [0, 1, 5])
@pytest.mark.parametrize("text", ["lights on", "lights off"])
def test_the_better_of_a_pair_wins_at_any_pace(text, gap):
    pair = search("lights on", "lights off", threshold=20)
    assert heard(pair, said(text, gap=gap)) == [text]


@pytest.mark.parametrize("text", ["kitchen", "kitchen lights", "lights"])
def test_a_keyword_within_another_is_heard_only_alone(text):
    keywords = [
        keyword(t, threshold)
        for t, threshold in {"kitchen": 5, "kitchen lights": 12, "lights": 4}.items()
    ]
    assert heard(KeywordSearch(keywords), said(text)) == [text]


def test_each_word_must_be_heard_however_lenient_the_threshold():
    lenient = search("turn the television on", threshold=60)
    assert heard(lenient, said("turn the television up")) == []


@pytest.mark.parametrize("text", ["catalog", "bobcat"])
def test_a_longer_word_does_not_fire_the_keyword_in_it(text):
    assert heard(search("cat", threshold=5), said(text, "cat")) == ["cat"]


def test_a_keyword_is_surer_after_a_pause_than_mid_sentence():
    costs = said("oh", "hey toaster", "oh hey toaster")
    alone, joined = search("hey toaster").push(costs)
    assert alone.margin > joined.margin > 0


def test_words_far_apart_are_not_a_phrase():
    assert heard(search("hey toaster"), said("hey", "toaster", pause=110)) == []


@given(st.lists(st.integers(0, 150), max_size=8))
def test_blocks_change_nothing(cuts):
    costs = said("lights on lights off", "lights", "lights of", pause=20)
    words = ("lights", "lights on", "lights off")
    whole, searcher = search(*words).push(costs), search(*words)
    blocks = [block for block in np.split(costs, sorted(cuts)) if len(block)]
    assert len(whole) >= 3
    assert [match for block in blocks for match in searcher.push(block)] == whole


@given(st.integers(0, 2**32 - 1))
def test_viterbi_finds_the_cheapest_path_of_all(seed):
    """Against every placing of two phones in six frames."""
    rng = np.random.default_rng(seed)
    costs = rng.uniform(0, 5, (6, COLUMNS)).astype(np.float32)
    costs[:, -EMBEDDING - 2] = 0
    costs[:, -EMBEDDING:] = embeddings = rng.integers(-20, 20, (6, EMBEDDING))
    weights = rng.integers(-40, 40, (2, EMBEDDING), np.int8)
    charges = 3 - NATS_PER_STEP * embeddings @ weights.T
    filter = Filter(weights, np.full(2, 3, np.float32))
    phrase = (("HH",), ("EY",))
    (first, _), (last, _) = tokens(phrase)
    one, other = (costs[:, [BLANK + first, 2 * BLANK + last]] + charges).clip(0).T
    blank = costs[:, -EMBEDDING - 1]
    least, start = min(
        (one[a:b].sum() + blank[b:c].sum() + other[c:].sum(), a)
        for a, b, c in itertools.combinations_with_replacement(range(6), 3)
        if a < b
    )
    alignment = align(phrase, filter, costs)
    assert Trellis([(phrase, filter)]).advance(costs).in_phone[-1, -1] == pytest.approx(
        least, rel=1e-5
    )
    assert sum(alignment.costs) == pytest.approx(least, rel=1e-5)
    assert alignment.frames[0] == start


@given(gap=st.integers(1, 3), pause=st.integers(20, 30), threshold=st.floats(3, 8))
def test_no_clear_match_at_a_usual_pace_comes_sooner_than_was_foreseen(gap, pause, threshold):
    searcher = search("lights on", "lights on please", "stop", threshold=threshold)
    costs = said("lights on stop", "oh lights on please", gap=gap, pause=pause)
    earliest, matches = 0, 0
    for frame, row in enumerate(costs):
        earliest = max(earliest, frame + searcher.frames_to_match())
        if searcher.push(row[None]):
            matches += 1
            assert frame + 1 >= earliest
    assert matches


def test_a_match_that_was_reported_is_not_aligned_again_and_again(monkeypatch):
    aligned = []
    monkeypatch.setattr("kws.phones.search.align", lambda *x: aligned.append(x) or align(*x))
    assert heard(search("hey toaster", threshold=25), said("hey toaster")) == ["hey toaster"]
    assert len(aligned) < 10


def test_a_keyword_draws_nearer_as_its_phones_are_heard():
    searcher, costs = search("hey toaster", threshold=5), said("hey toaster")
    searcher.push(said("oh"))
    assert searcher.frames_to_match() == 13 + 1  # seven phones, and the wait
    searcher.push(costs[:10])
    assert searcher.frames_to_match() == 3 + 1
