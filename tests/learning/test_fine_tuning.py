"""`kws learn --fine-tune`."""

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import Model, Spotter
from kws.evaluation import conditions
from kws.learning.learn import learn
from kws.learning.renditions import frame_costs
from kws.learning.request import Request
from kws.phones.inventory import BLANK
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream
from kws.phones.trellis import align_best
from kws.training.dequantized import DequantizedNetwork
from kws.training.networks import as_input

TALK = "seven green bottles were standing beside the window when nobody remembered the garden"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    for name in ("takes/marmalade", "speech"):
        (folder / name).mkdir(parents=True)
    for number in range(5):
        take = np.pad(say("marmalade", f"en-us+m{number % 4 + 1}", 130 + 5 * number), RATE_HZ)
        soundfile.write(folder / f"takes/marmalade/{number}.wav", take, RATE_HZ)
    talk = [say(TALK, f"en-us+{voice}") for voice in ("m1", "m3", "f2", "f4")]
    soundfile.write(folder / "speech/talk.wav", np.tile(np.concatenate(talk), 5), RATE_HZ)
    return folder


def test_the_float_network_is_the_int8_one():
    model = PhoneModel.load()
    network = DequantizedNetwork(model.networks["litert"], model.silent_state)
    assert network.flatbuffer() == model.networks["litert"]
    features = model.frontend.features(say(TALK))[: 15 * BLOCK_FRAMES]
    blocks = map(PhoneStream(model, "litert"), np.split(features, 15))
    int8 = np.concatenate([*blocks])[:, : BLANK + 1]
    real = network(as_input(features[None]))[0].numpy()[0, :, : BLANK + 1]
    assert np.mean(real.argmax(axis=1) == int8.argmax(axis=1)) > 0.9


def test_a_tuned_network_hears_the_word_better_in_noise_and_not_in_other_speech(folder):
    out = folder / "tuned.kws"
    done = run_kws(
        "learn", folder / "takes", "--speech", folder / "speech", "--fine-tune", "--out", out
    )
    assert done.returncode == 0, done.stderr
    assert "before fine-tuning" in done.stdout
    word, rng = say("marmalade", "en-us+m7"), np.random.default_rng(0)
    noisy = conditions.noisy([rng.normal(size=RATE_HZ).astype("f4")], 8)(np.pad(word, RATE_HZ), rng)

    def cost(model):
        costs = frame_costs(model.phones.frontend, PhoneStream(model.phones, "litert"), noisy)
        template = model.learned[0].templates[0]
        return sum(align_best(template.pronunciation, template.filter, costs).costs)

    assert cost(Model.load(out)) < 0.58 * cost(learn(Request(folder / "takes"))[0])
    for backend in ("litert", "onnx"):
        spotter = Spotter(out, backend=backend)
        heard = spotter.feed(spaced([say(TALK, "en-us+m7"), word], 8)) + spotter.flush()
        assert [found.label for found in heard] == ["marmalade"]


def test_it_is_refused_without_other_speech(folder):
    done = run_kws("learn", folder / "takes", "--fine-tune", "--out", folder / "none.kws")
    assert_refused(done, "--speech")
    assert not (folder / "none.kws").exists()
