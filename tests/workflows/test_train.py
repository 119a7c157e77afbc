"""`kws train` and `kws calibrate`, on synthesized words."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import KwsError, Spotter
from kws.calibration import calibrate
from kws.calibration.quantize import to_tflite
from kws.calibration.selection import calibration_set
from kws.cli.main import main
from kws.data import extractor
from kws.data.corpus import find_clips
from kws.data.dataset import Sources, prepare
from kws.data.overlap import was_trained_on
from kws.data.segments import Segment
from kws.model import Model, load_window
from kws.training import fit, networks
from kws.training.architectures import ARCHITECTURES
from kws.training.batches import Batches, Mix
from kws.training.mining import HardNegatives
from kws.training.words import _certainties
from kws.workflows.calibrate import recalibrate

KEYWORDS = ("open", "shut")
SENTENCE = "the quick brown fox jumps over the lazy dog while five wizards box and judge my vow"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    for word in (*KEYWORDS, "banana"):
        (folder / "words" / word).mkdir(parents=True)
        for speaker in range(24):
            samples = say(word, f"en-us+m{speaker % 4 + 1}", 120 + 2 * speaker, 30 + speaker)
            soundfile.write(folder / "words" / word / f"s{speaker}_nohash_0.wav", samples, RATE_HZ)
    held_out = [f"{w}/s{s}_nohash_0.wav" for w in (*KEYWORDS, "banana") for s in (3, 8, 14, 21)]
    (folder / "words/validation_list.txt").write_text("\n".join(held_out))
    (folder / "speech").mkdir()
    soundfile.write(folder / "speech/talk.wav", np.tile(say(SENTENCE), 3), RATE_HZ)
    return folder


@pytest.fixture(scope="module")
def dataset(folder):
    frontend = ARCHITECTURES["tiny"].frontend()
    return prepare(
        Sources(folder / "words", folder / "speech"), KEYWORDS, frontend, 49, folder / "cache"
    )


@pytest.fixture(scope="module")
def cnn(folder):
    out = folder / "out/cnn.kws"
    arguments = ["--words", "open,shut", "--speech", folder / "speech", "--epochs", 12]
    done = run_kws("train", folder / "words", "--out", out, "--arch", "cnn", *arguments)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "too short to confirm" in done.stderr
    assert "tensorflow" not in done.stderr.lower()
    return out


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_the_reference_cnn_trains_and_listens(cnn, backend):
    spotter = Spotter(cnn, backend=backend, sensitivity=1)
    audio = spaced([say(word, "en-us+m2", 145, 44) for word in ("shut", "banana", "open")])
    assert [found.label for found in spotter.feed(audio) + spotter.flush()] == ["shut", "open"]
    assert load_window(cnn).window_shape == (64, 40)


def test_training_leaves_only_the_model_and_its_curves(cnn, folder):
    assert sorted(path.name for path in cnn.parent.iterdir()) == ["cnn.curves.html", "cnn.kws"]
    assert str(folder).encode() not in cnn.read_bytes()


@pytest.mark.parametrize("target", ["tflite", "onnx", "c"])
def test_a_trained_model_exports(cnn, target, tmp_path):
    assert main(["export", "--model", str(cnn), "--target", target, "--out", str(tmp_path)]) == 0
    assert list(tmp_path.rglob(f"*.{target}"))


def test_calibrating_again_records_the_new_rate(cnn, folder, tmp_path):
    out = tmp_path / "again.kws"
    arguments = ["--speech", folder / "speech", "--false-accepts-per-hour", 2000, "--out", out]
    assert main(list(map(str, ["calibrate", cnn, folder / "words", *arguments]))) == 0
    before, after = load_window(cnn), load_window(out)
    assert after.provenance["thresholds"]["false_accepts_per_hour"] == 2000
    assert max(after.smoothing.thresholds) < min(before.smoothing.thresholds)
    assert after.weights == before.weights
    assert json.loads(run_kws("info", out, "--json").stdout)["provenance"]["calibration_set"]


def test_calibrating_without_evidence_loosens_and_loses_nothing(cnn, folder, tmp_path):
    mine, model = tmp_path / "mine.kws", load_window(cnn)
    Model(replace(model, smoothing=model.smoothing.mapped(lambda _: 0.97))).save(mine)
    before = mine.read_bytes()
    (tmp_path / "torn").mkdir()
    (tmp_path / "torn/talk.wav").write_text("not audio")
    command = ["calibrate", str(mine), str(folder / "words"), "--speech"]
    assert main([*command, str(tmp_path / "torn")]) == 1
    assert [path.read_bytes() for path in tmp_path.glob("*.kws")] == [before]
    assert main([*command, str(folder / "speech")]) == 0
    after = load_window(mine).smoothing
    assert min(after.quiet_threshold, *after.thresholds) >= 0.97
    assert (tmp_path / "mine.previous-1.kws").read_bytes() == before


def test_a_model_knows_the_clips_that_it_was_trained_on(cnn, folder):
    model, clips = load_window(cnn), find_clips(folder / "words")
    assert was_trained_on(model, [clip for clip in clips if clip.split == "train"])
    assert not was_trained_on(model, [clip for clip in clips if clip.split != "train"])


def test_a_shipped_model_or_a_recording_is_never_overwritten(folder):
    assert_refused(run_kws("calibrate", "default", folder / "words"), "--out")
    assert_refused(run_kws("train", folder / "words", "--out", folder / "speech/talk.wav"), ".kws")


def test_the_calibration_set_covers_every_kind_of_audio(dataset):
    windows, record = calibration_set(dataset)
    assert set(record["windows"]) == {*KEYWORDS, "unknown", "noise", "running speech"}
    peaks_db = windows[:-2].max(axis=(1, 2)) / 2
    assert np.quantile(peaks_db, 0.9) - np.quantile(peaks_db, 0.1) > 30


def test_a_loss_from_quantizing_is_refused(cnn, folder, monkeypatch):
    def spoiled(network, windows):
        last = network.layers[-1]
        weights = last.get_weights()
        last.set_weights([-array for array in weights])
        upside_down = to_tflite(network, windows)
        last.set_weights(weights)
        return upside_down

    monkeypatch.setattr(calibrate, "to_tflite", spoiled)
    with pytest.raises(KwsError, match=r"int8 loses .* --max-loss"):
        recalibrate(load_window(cnn), folder / "words", None, calibrate.Targets())


def test_an_interrupted_run_ends_where_an_unbroken_one_does(dataset, tmp_path, monkeypatch):
    layers, schedule = ARCHITECTURES["tiny"].layers, fit.Schedule(epochs=2, epoch_examples=384)
    unbroken, history = fit.fit(layers, dataset, schedule)
    rate = fit.Schedule.rate

    def interrupt(self, done):
        if done > 0.6:
            raise KeyboardInterrupt
        return rate(self, done)

    def second_half(self, done):
        assert done >= 0.5
        return rate(self, done)

    monkeypatch.setattr(fit.Schedule, "rate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit.fit(layers, dataset, schedule, tmp_path / "checkpoint.npz")
    monkeypatch.setattr(fit.Schedule, "rate", second_half)
    resumed, resumed_history = fit.fit(layers, dataset, schedule, tmp_path / "checkpoint.npz")
    assert resumed_history == history
    assert networks.pack_weights(resumed) == networks.pack_weights(unbroken)


def test_an_average_lies_between_two_sets_of_weights():
    model = load_window("tiny")
    network, weights = networks.float_network(model), np.frombuffer(model.weights, "<f4")
    networks.average_with(network, (5 * weights).tobytes(), 0.25)
    assert np.frombuffer(networks.pack_weights(network), "<f4") == pytest.approx(2 * weights, 1e-5)


def test_damaged_float_weights_are_refused():
    with pytest.raises(KwsError, match="damaged"):
        networks.float_network(replace(load_window("tiny"), weights=bytes(8)))


@pytest.mark.parametrize(
    "edit", [{"strides": [0, 0]}, {"channels": 10**7}, {"kernel": []}, {"kind": "logits"}]
)
def test_edited_layers_are_refused(edit):
    model = load_window("tiny")
    with pytest.raises(KwsError, match="damaged"):
        networks.float_network(replace(model, layers=[model.layers[0] | edit, *model.layers[1:]]))


def test_a_keyword_is_surer_with_a_short_word_attached_than_with_a_sentence():
    """The columns: alone, "stop it", a sentence after it, and speech on both sides."""
    rooms, spans = np.full((2, 4), 14.0), np.array([[0, 0, 0, 1e3], [0, 8, 1e3, 1e3]])
    assert _certainties(rooms, spans, 49, 0.82).tolist() == pytest.approx([1, 1, 0.82, 0])


def test_only_a_dataset_with_speech_teaches_attached_words(folder, dataset):
    plain = prepare(Sources(folder / "words"), KEYWORDS, dataset.frontend, 49, folder / "cache")
    with_speech, without = (
        Batches(one, Mix()).draw(512, np.random.default_rng(0)) for one in (dataset, plain)
    )
    assert without.certainties.min() == 1 > with_speech.certainties.min()


def test_mining_keeps_the_windows_that_are_most_like_a_keyword(dataset):
    def loudness_as_keyword(windows):
        return np.pad(windows.mean(axis=(1, 2))[:, None], ((0, 0), (0, 2)))

    rng, speech = np.random.default_rng(0), dataset.speech
    negatives = HardNegatives(
        lambda count, rng: speech.random_places(count, 49, rng),
        lambda places: speech.windows(places, 49),
        100,
    )
    negatives.mine(loudness_as_keyword, rng)
    usual, hard = (speech.windows(negatives.sample(200, share, rng), 49) for share in (0, 1))
    assert hard.mean(axis=(1, 2)).min() > usual.mean()


def test_workers_make_the_same_versions_as_one_process(folder, dataset, monkeypatch, caplog):
    def features():
        paths = [folder / "gone.wav", *sorted((folder / "words/open").iterdir())]
        entries = extractor.FeatureExtractor(dataset.frontend, [], 0).words(paths, 49, "words", 3)
        return [(entry.features.tobytes(), *entry[1:]) for entry in entries]

    alone = features()
    monkeypatch.setattr(extractor, "_FEWEST_TO_SHARE", 1)
    assert features() == alone
    assert len(alone) == 3 * 24
    assert caplog.text.count("gone.wav") == 2


def test_threads_make_the_same_versions_of_long_recordings_as_one(folder, dataset, monkeypatch):
    def features():
        segments = [Segment(folder / "speech/talk.wav", 0, 1 / parts) for parts in range(1, 9)]
        entries = extractor.FeatureExtractor(dataset.frontend, [], 0).long(segments, "speech", 3)
        return [(entry.features.tobytes(), *entry[1:]) for entry in entries]

    shared = features()
    monkeypatch.setattr(extractor, "_THREADS", 1)
    assert features() == shared
    assert [source for _, source, *_ in shared] == sorted([*range(8)] * 3)
