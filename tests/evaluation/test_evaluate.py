import base64
import io
import json
import re
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import KwsError
from kws.data.corpus import find_clips
from kws.data.overlap import training_digests
from kws.evaluation import summary, sweeps
from kws.evaluation.curves import save_curves
from kws.evaluation.evaluation_set import EvaluationSet
from kws.evaluation.measure import evaluate
from kws.evaluation.report import save_report
from kws.evaluation.settings import Settings
from kws.evaluation.streams import HeldClip
from kws.model import Model, load_window

WORDS = ("yes", "no", "left", "right", "stop", "down")
MARKUP = "<script>$x^$&"


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE_HZ)


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    """The speech is commands on their own, so that there are false accepts to count."""
    root, rng = tmp_path_factory.mktemp("audio"), np.random.default_rng(0)
    for word in WORDS:
        for pitch in (40, 60):
            write(root / "words" / word / f"voice{pitch}_nohash_0.wav", say(word, pitch=pitch))
        write(root / "speech" / f"{word}.wav", spaced([say(word)], 2.5))
    write(root / "words" / "yes" / f"{MARKUP}_0.wav", say("left"))
    write(root / "words" / "_unknown_" / "window.wav", say("window"))
    write(root / "words" / "_silence_" / "zeros.wav", np.zeros(RATE_HZ))
    write(root / "noise" / "hiss.wav", rng.normal(0, 0.1, RATE_HZ))
    write(root / "rooms" / "echo.wav", np.r_[0.9, np.zeros(400), 0.3])
    return root


@pytest.fixture(scope="module")
def evaluation(audio):
    evaluation_set = EvaluationSet.find(
        *(audio / name for name in ("words", "speech", "noise", "rooms"))
    )
    return evaluate(Settings([Model.load()], hop_s=0.5, sensitivity=0.9), evaluation_set)


def embedded(page, media_type):
    pattern = f'"data:{re.escape(media_type)};base64,([^"]+)"'
    return [base64.b64decode(found) for found in re.findall(pattern, page)]


def test_every_clip_and_second_is_counted(evaluation):
    figures = summary.as_json(evaluation)
    assert figures["clip_accuracy"]["total"] == 15
    assert figures["clip_accuracy"]["count"] < 15  # one "yes" is really "left"
    for name in ("recall", "recall_low_gain", "recall_clipped", "recall_noisy", "recall_room"):
        assert 0 < figures[name]["count"] < figures[name]["total"] == 13
    commands = figures["recall_by_command"]
    assert set(commands) == set(WORDS)
    assert sum(one["count"] for one in commands.values()) == figures["recall"]["count"]
    per_hour = figures["false_accepts_per_hour"]
    assert per_hour["value"] == pytest.approx(per_hour["count"] * 3600 / 18)
    assert per_hour["count"] > 0


def test_other_words_and_sounds_count_what_fires_on_them(audio, tmp_path):
    words = shutil.copytree(audio / "words", tmp_path / "words")
    write(words / "misfiled" / "faint.wav", np.r_[say("yes"), np.zeros(3000)] / 50)
    folders = EvaluationSet.find(words, noise=audio / "speech")
    figures = summary.as_json(evaluate(Settings([Model.load()], sensitivity=0.9), folders))
    assert (figures["other_words"]["count"], figures["other_words"]["total"]) == (1, 2)
    assert figures["sound_events_per_hour"]["total"] == pytest.approx(18 / 3600)
    assert len(WORDS) / 2 < figures["sound_events_per_hour"]["count"] <= len(WORDS)


def test_without_data_each_kind_of_audio_has_its_own_figure_and_excerpts(audio, tmp_path):
    write(tmp_path / "words" / "write_2.wav", say("right"))
    write(tmp_path / "words" / "lights on" / "take.wav", say("lights on"))
    write(tmp_path / "words" / MARKUP / "take.wav", say("yes"))
    write(tmp_path / "words" / "hush.wav", np.zeros(RATE_HZ))
    folders = "--music", audio / "speech", "--sounds", audio / "words" / "_silence_"
    folders += "--other-words", tmp_path / "words", "--report", tmp_path
    done = run_kws("evaluate", *folders, "--sensitivity=0.9", "--json")
    figures, page = json.loads(done.stdout), (tmp_path / "index.html").read_text("utf-8")

    assert "recall" not in figures and "hold a keyword: lights on, write" in done.stderr
    assert (figures["other_words"]["count"], figures["other_words"]["total"]) == (1, 2)
    assert {w: one["label"] for w, one in figures["other_words_by_word"].items()} == {MARKUP: "yes"}
    assert figures["other_sound_events_per_hour"]["count"] == 0
    music = figures["music_events_per_hour"]
    assert music["total"] == pytest.approx(18 / 3600) and music["count"] > len(WORDS) / 2
    rows = re.findall(r">(\w+)\.wav at [\d.]+ s</td><td[^>]*>music</td><td[^>]*>(\w+)<", page)
    assert len(rows) == music["count"] and all(name == label for name, label in rows)
    assert "<script" not in page


def test_without_ffmpeg_only_its_two_measures_are_missing(audio, evaluation, monkeypatch):
    monkeypatch.setenv("PATH", "")
    without = summary.as_json(evaluate(evaluation.settings, evaluation.evaluation_set))
    figures = summary.as_json(evaluation)
    assert figures.pop("recall_gated")["count"] > 0
    assert figures.pop("recall_high_pitch")["total"] == 13
    assert without == figures


def test_commands_that_do_not_fit_in_memory_give_the_same_figures(evaluation, monkeypatch):
    monkeypatch.setattr("kws.evaluation.measure._MOST_HELD_SAMPLES", 2 * RATE_HZ)
    streamed = evaluate(evaluation.settings, evaluation.evaluation_set)
    assert 0 < sum(isinstance(clip, HeldClip) for clip in streamed.commands) < 13
    assert summary.as_json(streamed) == summary.as_json(evaluation)


def test_replay_equals_the_spotter_at_each_sensitivity(evaluation):
    points = sweeps.by_sensitivity(evaluation)
    strict = evaluate(replace(evaluation.settings, sensitivity=0), evaluation.evaluation_set)
    for run in (evaluation, strict):
        expected = summary.recall_of(run.quiet), run.false_accepts["speech"].per_hour
        assert points[run.settings.sensitivity] == expected


def test_the_command_gives_the_same_figures_on_the_base_install(audio, evaluation):
    extras = ["scipy", "sklearn", "matplotlib", "tqdm", "librosa", "tensorflow"]
    script = f"import sys; sys.modules.update(dict.fromkeys({extras})); import kws.__main__"
    command = [sys.executable, "-c", script, "evaluate", audio / "words", "--sensitivity=0.9"]
    command += [f"--{name}={audio / name}" for name in ("speech", "noise", "rooms")]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == summary.as_json(evaluation)
    done = subprocess.run([*command, "--report", audio / "out"], capture_output=True, text=True)
    assert_refused(done, "matplotlib", "[train]")


def test_lists_and_split_folders_choose_the_part(audio, tmp_path):
    words = shutil.copytree(audio / "words", tmp_path / "words")
    (words / "validation_list.txt").write_text("no/voice40_nohash_0.wav\n")
    with pytest.raises(KwsError, match="no test clip"):
        EvaluationSet.find(words)
    (words / "testing_list.txt").write_text("yes/voice60_nohash_0.wav\n")
    for split, word in (("test", "yes"), ("validation", "no")):
        write(tmp_path / "speech" / split / "talk.wav", say("hello"))
        evaluation_set = EvaluationSet.find(words, tmp_path / "speech", split=split)
        assert [clip.word for clip in evaluation_set.clips] == [word]
        assert [path.parent.name for path in evaluation_set.speech] == [split]


def test_data_may_be_split_into_folders_and_a_word_may_be_test(tmp_path):
    write(tmp_path / "split" / "validation" / "yes" / "take.wav", say("yes"))
    write(tmp_path / "plain" / "test" / "take.wav", say("test"))
    assert EvaluationSet.find(tmp_path / "split", split="validation").clips[0].word == "yes"
    assert EvaluationSet.find(tmp_path / "plain").clips[0].word == "test"
    with pytest.raises(KwsError, match="no test folder"):
        EvaluationSet.find(tmp_path / "split")


def write_speakers(folder, form):
    for number in range(60):
        write(folder / "yes" / form.format(number), np.full(100, number / 100))
    return find_clips(folder)


def test_speech_commands_without_its_lists_gives_only_test_clips(tmp_path):
    clips = write_speakers(tmp_path, "{:08x}_nohash_0.wav")
    assert EvaluationSet.find(tmp_path).clips == [clip for clip in clips if clip.split == "test"]


def test_a_model_is_not_scored_on_the_clips_that_trained_it(tmp_path):
    clips = write_speakers(tmp_path, "speaker{}_0.wav")

    def scored(taught):
        model = replace(
            load_window("tiny"), provenance={"training_digests": training_digests(taught)}
        )
        return EvaluationSet.find(tmp_path, settings=Settings([Model.load(), Model(model)])).clips

    assert scored([]) == clips
    test = [clip for clip in clips if clip.split == "test"]
    assert scored([clip for clip in clips if clip.split == "train"]) == test
    with pytest.raises(KwsError, match="was trained on"):
        scored(clips)


def test_long_noise_is_sampled_from_end_to_end_in_bounded_memory(audio, tmp_path, monkeypatch):
    monkeypatch.setattr("kws.evaluation.evaluation_set._MOST_HELD_SAMPLES", 4 * 60 * RATE_HZ)
    with soundfile.SoundFile(tmp_path / "long.wav", "w", RATE_HZ, 1) as file:
        for minute in range(1, 21):
            file.write(np.resize([minute / 40, -minute / 40], 60 * RATE_HZ))
    tracemalloc.start()
    noises = EvaluationSet.find(audio / "words", noise=tmp_path).noises
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10 * 60 * RATE_HZ * 4
    assert noises[0].max() < 0.1 < 0.35 < noises[-1].max()


def test_unreadable_files_are_named_once_and_left_out(audio, tmp_path):
    root = shutil.copytree(audio, tmp_path / "audio")
    (root / "words" / "no" / "torn.wav").write_text("not audio")
    (root / "speech" / "ripped.wav").write_text("not audio")
    (root / "noise" / "cut.wav").write_text("not audio")
    done = run_kws(
        "evaluate", root / "words", "--speech", root / "speech", "--noise", root / "noise"
    )
    assert done.stderr.count("cannot read") == 3
    assert re.search(r"^recall .* of 13$", done.stdout, re.MULTILINE)


def test_audio_that_would_give_empty_figures_is_refused(audio, tmp_path):
    write(tmp_path / "other" / "zeros.wav", np.zeros(RATE_HZ))
    assert_refused(run_kws("evaluate", tmp_path), "no recording of the model's words")
    assert_refused(run_kws("evaluate", audio / "words", "--noise", tmp_path), "no sound")
    assert_refused(run_kws("evaluate", "--rooms", audio / "rooms"), "nothing to measure")


@pytest.mark.parametrize("option", ["speech", "music", "sounds", "other_words"])
def test_a_folder_with_nothing_readable_is_refused(option, tmp_path):
    (tmp_path / "torn.wav").write_text("not audio")
    with pytest.raises(KwsError, match="read"):
        evaluate(Settings([Model.load()]), EvaluationSet.find(None, **{option: tmp_path}))


def test_the_report_stands_alone_and_keeps_names_as_text(evaluation, tmp_path):
    save_report(evaluation, MARKUP, tmp_path / "index.html")
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "<script" not in page
    assert "yes/&lt;script&gt;$x^$&amp;_0.wav" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert len([ElementTree.fromstring(svg) for svg in embedded(page, "image/svg+xml")]) == 5
    wrong = sum(guess.label != guess.truth for guess in evaluation.guesses)
    sounds = [soundfile.read(io.BytesIO(wave))[0] for wave in embedded(page, "audio/wav")]
    assert len(sounds) == wrong + sum(len(one.events) for one in evaluation.false_accepts.values())
    assert sounds[-1].any()


def test_the_report_says_what_was_not_measured(audio, tmp_path):
    done = run_kws("evaluate", audio / "words", "--report", tmp_path / "new")
    assert "false accepts" not in done.stdout
    assert (tmp_path / "new" / "index.html").read_text("utf-8").count("Not measured") == 3


def test_training_curves_show_every_epoch(tmp_path):
    history = [{"loss": 2.5, "validation_accuracy": 0.5}, {"loss": 1, "validation_accuracy": 0.875}]
    model = replace(load_window(), provenance={"training": {"history": history}})
    save_curves(Model(model), tmp_path / "curves.html")
    page = (tmp_path / "curves.html").read_text("utf-8")
    assert len(embedded(page, "image/svg+xml")) == 2
    assert all(figure in page for figure in ("2.5000", "50.00%", "1.0000", "87.50%"))
    with pytest.raises(KwsError, match="no training history"):
        save_curves(Model(replace(model, provenance={})), tmp_path / "curves.html")
