"""Typed and learned keywords, the arbiter and arming in C, held to Python stage by stage."""

import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from exported import (
    as_recorded,
    build_without_model,
    c_features,
    eager,
    job_of,
    pythons_detections,
    spotter_of,
    strict,
)
from rigs.learned import learned_model
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import Model
from kws.arbiter import Arbiter
from kws.backends import Runtime
from kws.errors import KwsError
from kws.events import Detection, Sighting
from kws.export.blob import BLOB_FILE
from kws.export.integer_network import IntegerNetwork
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import built, to_pcm
from kws.phones import search, trellis
from kws.phones.enrolment import Enrolment
from kws.phones.inventory import BLANK, EMBEDDING, OUTPUTS, PHONES, tokens, written
from kws.phones.keywords import LEAST_LIMIT, Keyword, typed_keywords
from kws.phones.network import BLOCK_FRAMES
from kws.phones.search import SCORE_SCALE, KeywordSearch, prefix_waits
from kws.phones.templates import Filter
from kws.phones.trellis import FrameCosts
from kws.smoothing import decades

NAT = 2**16
OK, UNSUPPORTED, MEMORY, KEYWORD = 0, 2, 5, 6
KEYWORDS = ["hey toaster", "lights on", "lights off", "kitchen", "kitchen lights"]


@cache
def speech(*texts):
    """The last is cut off by the end of the audio."""
    return as_recorded(np.append(spaced([*map(say, texts[:-1])], 1.9, 0.3), say(texts[-1])))


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    """On a Cortex-M4."""
    folder = tmp_path_factory.mktemp("typed")
    export(job_of(keywords=KEYWORDS, prefix="mine"), "c", folder)
    with built(folder, strict("cortex-m4")) as firmware:
        yield firmware


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Runs a job's blob in one runtime, under the sanitizers. Returns the lines by their kind."""
    folder = tmp_path_factory.mktemp("probe")
    program = build_without_model("probe", folder, job_of(keywords="hey toaster"))

    def probe(job, *commands):
        export(job, "c", folder / "job", overwrite=True)
        lines = []
        for number, command in enumerate(commands):
            if isinstance(command[-1], bytes):
                (folder / str(number)).write_bytes(command[-1])
                command = command[0], number
            lines.append("\t".join(map(str, command)) + "\n")
        printed = subprocess.check_output(
            [program, f"job/{BLOB_FILE}"], input="".join(lines), cwd=folder, text=True
        )
        rows = defaultdict(list)
        for kind, *fields in (line.split("\t") for line in printed.splitlines()):
            rows[kind].append([int(one) if one.lstrip("-").isdigit() else one for one in fields])
        rows["result"] = [result for (result,) in rows["result"]]
        rows["detection"] = [
            Detection(label, sample / RATE_HZ, score / full)
            for label, sample, score, full in rows["detection"]
        ]
        return rows

    return probe


def hearing(audio):
    return [("listen", to_pcm(audio)), ("flush",)]


def assert_same(found, expected, late_s=0):
    """Python's seconds are floats, so a word that is due just at a step may wait for the next."""
    assert [one.label for one in found] == [one.label for one in expected] != []
    for name, error in (("time", late_s + 1e-9), ("score", 0.005)):
        ours, theirs = ([getattr(one, name) for one in side] for side in (found, expected))
        assert ours == pytest.approx(theirs, abs=error)


def test_the_network_is_bit_exact_with_its_definition_which_is_all_but_xnnpacks(firmware):
    (part,) = job_of(keywords="hey toaster").phones
    features = part.model.frontend.features(speech("hey toaster", "lights on"))
    extremes = np.random.default_rng(0).choice(np.int8([-128, 127]), (30, features.shape[1]))
    blocks = np.concatenate([features[:100], extremes]).reshape(-1, BLOCK_FRAMES, features.shape[1])
    exact, xnnpack = IntegerNetwork(part.graph), Runtime("litert", part.tflite).run
    state, expected, listening = part.model.silent_state, [], []
    for block in blocks:
        outputs, others = (run([block[None, :, :, None], *state]) for run in (exact, xnnpack))
        expected.append(np.concatenate(outputs, axis=None))
        listening.append(np.concatenate(others, axis=None))
        state = outputs[1:-1]
    assert np.array_equal(firmware.scores(blocks)[0], expected)
    assert np.median(np.mean(np.not_equal(expected, listening), axis=1)) < 0.01


@pytest.mark.parametrize("board", ["cortex-m55", "rv32imc"])
def test_the_other_fast_kernels_round_it_alike(firmware, board, tmp_path):
    blocks = np.random.default_rng(0).integers(-128, 128, (4, BLOCK_FRAMES, 40), np.int8)
    export(job_of(keywords="hey toaster", spare_phones=0), "c", tmp_path)
    with built(tmp_path, strict(board)) as other:
        assert np.array_equal(other.scores(blocks)[0], firmware.scores(blocks)[0])


def test_the_front_end_hardly_ever_rounds_the_other_way(firmware):
    frontend = job_of(keywords="hey toaster").frontend
    windows = [as_recorded(gain * speech(*KEYWORDS)[:48_000]) for gain in (0.01, 1, 30)]
    errors = firmware.features(windows).astype(int) - [*map(frontend.features, windows)]
    assert np.abs(errors).max() <= 1
    assert np.mean(errors != 0) < 2e-4


def test_a_cortex_m4_hears_what_python_hears(firmware):
    audio = speech("kitchen", "lights off", "kitchen lights", "hey toaster")
    expected = pythons_detections(firmware, job_of(keywords=KEYWORDS), audio)
    for in_steps in (True, False):
        assert_same(firmware.listen([audio], in_steps).detections, expected)


@pytest.mark.parametrize("retuned", [False, True])
def test_the_search_equals_pythons_on_made_up_outputs(probe, retuned, monkeypatch):
    """Keywords, and phrases that are nearly those, at every pace and clarity."""
    if retuned:  # the C has no constants of its own
        monkeypatch.setattr(search, "WAIT_FRAMES_PER_NAT", search.WAIT_FRAMES_PER_NAT / 3)
        monkeypatch.setattr(trellis, "FLAG_WEIGHTS", trellis.FLAG_WEIGHTS + 2)
    rng = np.random.default_rng(0)
    job = job_of(keywords=KEYWORDS, sensitivity={"*": 0.8, "lights on": 0.1, "kitchen": 0.6})

    def made_up(template):
        count = len(template.filter.biases)
        weights = rng.integers(-40, 40, (count, EMBEDDING), np.int8)
        filter = Filter(weights, rng.uniform(-0.5, 1, count).astype(np.float32))
        limits = tuple(rng.uniform(2, 9, len(template.word_limits)))
        return replace(template, filter=filter, threshold=rng.uniform(4, 14), word_limits=limits)

    ((model, keywords),) = job.lineup.groups
    keywords = [Keyword(one.label, tuple(map(made_up, one.templates))) for one in keywords]
    job.lineup.groups[0] = job.lineup.groups[0]._replace(keywords=keywords)
    sounds = []
    for keyword in rng.choice(keywords, 300):
        for phone, position in tokens(keyword.pronunciations[0]):
            said = phone if rng.random() < 0.93 else rng.integers(BLANK)
            sounds += [(said, position)] * rng.integers(1, 3) + [(BLANK, 0)] * rng.integers(3)
        sounds += [(BLANK, 0)] * rng.choice([0, 3, 12, 40])
    nats = rng.normal(0, 1, (len(sounds), OUTPUTS))
    for row, (phone, position) in zip(nats, sounds, strict=True):
        row[[phone, BLANK + 1 + position]] += rng.uniform(2, 9), 3
    logits = np.rint(nats / model.logit_scale).clip(-128, 127)
    rows = np.hstack([logits, rng.integers(-20, 20, (len(sounds), EMBEDDING))]).astype(np.int8)

    pythons = KeywordSearch(keywords)
    scale = model.nats_per_decade
    pythons.tune({label: scale * decades(job.words.sensitivity(label)) for label in KEYWORDS})
    steps = np.repeat(np.float32([model.logit_scale, 1]), [OUTPUTS, EMBEDDING])
    expected = pythons.push(FrameCosts()(rows * steps))
    found = probe(job, ("search", rows.tobytes()))["match"]
    assert 100 < len(expected) < 290
    assert [row[:4] for row in found] == [[m.label, m.start, m.end, m.due] for m in expected]
    assert [row[4] / NAT for row in found] == pytest.approx([m.margin for m in expected], abs=0.01)
    assert [row[5] / 32768 for row in found] == pytest.approx(
        [m.score for m in expected], abs=0.001
    )


def test_the_arbiter_equals_pythons_on_made_up_sightings(probe):
    labels = [
        ["on", "off", "lights", "stop"],
        ["lights on", "turn lights off now", "onion"],
        ["on"],
    ]
    words = [(detector, label) for detector, own in enumerate(labels) for label in own]
    rng, arbiter = np.random.default_rng(0), Arbiter(labels)
    commands, expected = [("word", *word) for word in words], []
    for now in range(RATE_HZ, 3000 * 3200, 3200):
        if rng.random() < 0.3:
            word, score, eased = rng.integers(len(words)), rng.integers(1000), rng.random() < 0.3
            end = now - 2 * rng.integers(3000) - 1  # odd, so that nothing is due just at a step
            start, (detector, label) = end - 2 * rng.integers(1000, 6000) - 1, words[word]
            sighting = Sighting(Detection(label, 0, score), start / RATE_HZ, end / RATE_HZ, eased)
            verb = "offer" if rng.random() < 0.85 else "veto"
            getattr(arbiter, verb)(detector, sighting)
            commands.append((verb, word, start, end, score, int(eased)))
        expected += [[one.detection.label, now] for one in arbiter.release(now / RATE_HZ)]
        commands.append(("release", now))
    assert 300 < len(expected) < 700
    assert probe(job_of(keywords="hey toaster"), *commands)["released"] == expected


@pytest.mark.parametrize(
    ("model", "settings", "spoken"),
    [
        (  # a wake word that runs into a command, one more, and one that comes too late
            eager,
            {"wake": "hey toaster", "wake_seconds": 2.55, "only": ["left", "stop"]},
            ["stop", "hey toaster, left", "stop", "right", "", "left", "hey toaster stop"],
        ),
        (  # the phone network rests until a trained word wakes it
            eager,
            {"wake": "left", "wake_seconds": 2.55, "keywords": KEYWORDS[1:3], "only": "left"},
            ["lights on", "left", "lights off", "", "lights on", "left, lights on"],
        ),
        (  # both detectors hear "stop" and "left"
            lambda: learned_model("stop music", "left", keep=("stop", "yes"), window="tiny"),
            {"sensitivity": {"*": 0.9, "yes": 0.7}, "hop_s": 0.3},
            ["stop music", "stop", "left", "yes"],
        ),
        (
            lambda: [Model(eager()), Model(eager("default"))],
            {"sensitivity": {"left": 0.05}},
            ["yes", "left", "stop"],
        ),
    ],
    ids=["typed wake word", "trained wake word", "learned and kept", "two windows"],
)
def test_several_detectors_give_pythons_events(probe, firmware, model, settings, spoken):
    job, clips = job_of(model(), **settings), [say(text) if text else [] for text in spoken]
    audio = as_recorded(np.append(spaced(clips[:-1], 1.9, 0.3), clips[-1]))
    expected = pythons_detections(firmware, job, audio)
    assert len(expected) >= 3
    assert_same(probe(job, *hearing(audio))["detection"], expected, late_s=0.2)


def test_a_trained_word_claims_too_little_to_rival_the_typed_one_before_it(probe, firmware):
    job = job_of(eager("default"), keywords="hey toaster")
    audio = as_recorded(spaced([np.concatenate([say("hey toaster"), np.zeros(4800), say("yes")])]))
    expected = pythons_detections(firmware, job, audio)
    assert [one.label for one in expected] == ["hey toaster", "yes"]
    assert_same(probe(job, *hearing(audio))["detection"], expected, late_s=0.2)


def test_settings_change_while_it_listens_as_in_python(probe, firmware):
    job = job_of(eager(), keywords="lights on", wake="hey toaster", wake_seconds=20)
    audio = speech("hey toaster", "lights on", "left", "lights on", "left", "hey toaster")
    changes = [
        [("armed",), ("enable", "lights on", 0), ("sensitivity", "*", 100)],
        [("armed",), ("enable", "lights on", 1), ("enable", "left", 0)],
        [("sensitivity", "hey toaster", 0), ("sensitivity", "*", 20)],
    ]
    spotter, commands, expected, results = spotter_of(job), [], [], []
    with c_features(firmware, job.frontend, audio):
        for part, made in zip(np.split(audio, [62_000, 124_000]), changes, strict=True):
            commands += [*made, ("listen", to_pcm(part))]
            for name, *arguments in made:
                results.append(spotter.armed if name == "armed" else True)
                if name == "enable":
                    (spotter.enable if arguments[1] else spotter.disable)(arguments[0])
                elif name == "sensitivity":
                    spotter.set_sensitivity(arguments[1] / 100, arguments[0])
            expected += spotter.feed(part)
        expected += spotter.flush()
    rows = probe(job, *commands, ("flush",))
    assert_same(rows["detection"], expected, late_s=0.2)
    assert rows["result"] == results
    assert results.count(False) == [one.label for one in expected].count("lights on") == 1


def test_sensitivity_decides_whether_a_word_is_heard(probe):
    """Its threshold is put just under what it scores, whatever the network."""
    audio, job = speech("lights on"), job_of(keywords="lights on")
    model, (keyword,) = job.lineup.groups[0]
    lenient = replace(keyword.templates[0], threshold=40)
    blurred = lenient.filter._replace(biases=lenient.filter.biases + 4)

    def at(threshold):
        template = replace(lenient, filter=blurred, threshold=threshold, word_limits=(99, 99))
        return job_of(Model(None, None, model, (Keyword("lights on", (template,)),)))

    (found,) = probe(at(40), *hearing(audio))["detection"]
    cost = -np.log(found.score) * len(blurred.biases) / SCORE_SCALE
    assert cost > LEAST_LIMIT + 1
    commands = [*hearing(audio), ("sensitivity", "lights on", 100), *hearing(audio)]
    assert len(probe(at(cost - 0.5), *commands)["detection"]) == 1


def test_mistaken_settings_are_refused(probe):
    job = job_of(eager(), keywords="Hey, Toaster!", only="yes")
    right = [
        ("enable", "hey, toaster!", 0),
        ("enable", "hey toaster", 1),
        ("sensitivity", "yes", 0),
    ]
    wrong = [("enable", "no", 1), ("enable", "hey", 0), ("sensitivity", "no", 50)]
    wrong += [("sensitivity", "yes", 101), ("sensitivity", "*", -1)]
    assert probe(job, *right, *wrong)["result"] == [1] * len(right) + [0] * len(wrong)


def test_an_added_keyword_gets_pythons_template(probe):
    rng, enrolment = np.random.default_rng(0), Enrolment.load()
    lengths = [[1], [2, 1], [3, 5], [4, 4, 7], [9], [8] * 8]
    ways = [tuple(tuple(rng.choice(PHONES, count)) for count in words) for words in lengths]
    ways += [ways[3][:1], *typed_keywords(["good morning"])[0].pronunciations]
    first_word = ways[2][0]  # and then fewer phones: a few, many, and after another word
    ways += [(first_word, ("AH",) * 4), (first_word, ("AH",)), ((*first_word, "AH"), ("AH",))]
    ways += [(ways[3][0], ("AH",))]
    commands = [line for way in ways for line in (("add", "word", written(way)), ("template",))]
    rows = probe(job_of(keywords="hey toaster", spare_phones=160), *commands)
    assert rows["result"] == [OK] * len(ways)
    for count, (way, (limit, wait, *numbers)) in enumerate(
        zip(ways, rows["template"], strict=True)
    ):
        template, columns = enrolment.typed(way), np.reshape(numbers, (-1, 2 + EMBEDDING))
        errors = columns[:, 2:] - template.filter.weights
        assert np.abs(errors).max() <= 1
        assert np.mean(errors != 0) < 0.05
        assert columns[:, 0] / NAT == pytest.approx(template.filter.biases, abs=0.05)
        starts = np.cumsum([0, *map(len, way[:-1])])
        assert columns[starts, 1] / NAT == pytest.approx(template.word_limits, abs=0.05)
        (usual,) = Keyword("word", (template,)).limits(0)
        assert limit / NAT == pytest.approx(usual, abs=0.1, rel=0.005)
        assert wait == prefix_waits(ways[: count + 1])[way]


def test_a_keyword_waits_for_a_longer_one_with_its_first_word():
    lights, light, on = ("L", "AY", "T", "S"), ("L", "AY", "T"), ("AA", "N")
    ways = [(lights, on), (lights, ("D", "AW", "N")), (light, on), (on, on), (on, lights, lights)]
    extra_frames = [search.RIVAL_WAIT_FRAMES, 0, 0, search.MOST_RIVAL_WAIT_FRAMES, 0]
    assert [*prefix_waits(ways).values()] == [search.WAIT_FRAMES + one for one in extra_frames]


def test_a_keyword_added_while_it_listens_is_heard_as_if_exported(probe, firmware):
    audio, added = speech("kitchen lights", "kitchen lights", "kitchen"), "kitchen lights"
    ways = typed_keywords([added])[0].pronunciations
    adding = [("add", added, written(way).lower().replace("ih", "ih1")) for way in ways]
    before, after = np.split(audio, [2 * RATE_HZ])
    rows = probe(job_of(keywords="kitchen"), ("listen", to_pcm(before)), *adding, *hearing(after))
    expected = pythons_detections(firmware, job_of(keywords=["kitchen", added]), audio)
    assert added not in [one.label for one in rows["detection"] if one.time <= 2]
    assert_same(*([one for one in side if one.time > 2] for side in (rows["detection"], expected)))


def test_what_cannot_be_added_is_refused_and_takes_no_room(probe):
    texts = ["hello", "/HH EY", "//", "/HHH/", "/HH-EY/", "/HH EY 1/", "/é/", "AH " * 65, "AH " * 7]
    texts += ["/T OW S T ER Z/", "/AH/"]
    rows = probe(
        job_of(keywords="kitchen", spare_phones=8), *(("add", "word", one) for one in texts)
    )
    assert rows["result"] == [KEYWORD, OK, *[KEYWORD] * 6, MEMORY, OK, MEMORY]
    assert probe(job_of(keywords="kitchen", spare_phones=0), ("add", "a", "AH"))["result"] == [
        MEMORY
    ]
    assert probe(job_of(eager()))["loaded"] == [[UNSUPPORTED]]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "stage"),
    [
        ("kws_streaming.c", "tap < taps", "tap + 1 < taps", "network"),
        ("kws_trellis.c", "a[3] * b[3]", "a[3] * b[2]", "search"),
    ],
)
def test_the_self_test_names_the_stage_that_is_wrong(file, right, wrong, stage, tmp_path):
    export(job_of(keywords="hey toaster", spare_phones=0), "c", tmp_path)
    source = tmp_path / "src" / file
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    board = replace(BOARDS["host"], flags=("-O0",))
    with built(tmp_path, board) as firmware, pytest.raises(KwsError, match=stage):
        firmware.listen([])


def test_only_the_code_that_a_job_needs_is_exported(tmp_path):
    def sources(name, **settings):
        export(job_of(eager(), **settings), "c", tmp_path / name)
        return {path.stem for path in (tmp_path / name).glob("src/*.c")}

    plain, tunable = sources("plain", sensitivity={"yes": 0.9}), sources("tunable", tunable=True)
    typed = sources("typed", keywords="hey toaster")
    assert {"kws_arbiter", "kws_decider"} <= tunable - plain
    assert {"kws_search", "kws_streaming"} <= typed - tunable


def test_the_command_takes_the_options_of_listen(tmp_path):
    learned_model("lights on", keep=("stop", "yes"), window="tiny").save(tmp_path / "mine.kws")
    options = ["--model", "mine.kws", "--wake", "hey toaster", "--wake-seconds", "2.55"]
    options += ["--only", "lights on,stop", "--sensitivity", "stop=0.7", "--keyword", "lights off"]
    done = run_kws("export", *options, "--target", "c", "--out", "c", cwd=tmp_path)
    assert "MACs per window and" in done.stdout, done.stderr
    settings = {"only": ["lights on", "stop"], "sensitivity": {"stop": 0.7}, "wake_seconds": 2.55}
    job = job_of(tmp_path / "mine.kws", keywords="lights off", wake="hey toaster", **settings)
    export(job, "c", tmp_path / "same")
    assert (tmp_path / "c" / BLOB_FILE).read_bytes() == (tmp_path / "same" / BLOB_FILE).read_bytes()
    for arguments, phrase in [
        (["--target", "c", "--sensitivity", "toast=1"], "no word 'toast'"),
        (["--target", "c", "--wake", "yes", "--wake-seconds", "1e9"], "at most 86400"),
        (["--target", "c", "--spare-phones", "5000"], "at most 4096"),
        (["--target", "tflite", "--model", "tiny", "--model", "default"], "separately"),
    ]:
        assert_refused(run_kws("export", *arguments, "--out", tmp_path / "out"), phrase)
    assert not (tmp_path / "out").exists()
