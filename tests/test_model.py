import json
import logging
import subprocess
import sys
import zipfile
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs.learned import learned_model
from support import assert_refused, run_kws, say

from kws import KwsError, Model, Spotter
from kws.cli.main import main
from kws.model import load_window, shipped_models
from kws.phones.templates import Filter, Template

TINY = shipped_models()["tiny"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.kws"


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "learned.kws"
    learned_model("hey toaster", "read", keep=("yes",), window="tiny").save(path)
    return path


@pytest.fixture(scope="module", params=["format 1", "format 2"])
def either(request, learned):
    return TINY if request.param == "format 1" else learned


def rewritten(path, edit=lambda manifest: None, original=TINY, **members):
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(path, "w") as out:
        manifest = json.loads(source.read("model.json"))
        edit(manifest)
        members["model.json"] = json.dumps(manifest)
        for name in source.namelist():
            method = zipfile.ZIP_DEFLATED if name in members else zipfile.ZIP_STORED
            out.writestr(name, members.get(name, source.read(name)), method)
    return path


@pytest.mark.parametrize("name", shipped_models())
def test_saving_a_loaded_model_gives_the_same_bytes(name, path):
    Model.load(name).save(path)
    assert path.read_bytes() == shipped_models()[name].read_bytes()


def test_a_failed_save_leaves_the_old_file(tmp_path):
    model = Model.load("tiny")
    model.save(tmp_path / "model.kws")
    with pytest.raises(TypeError):
        Model(replace(model.window, weights=None)).save(tmp_path / "model.kws")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [TINY.read_bytes()]


def test_replaced_models_are_all_kept_and_stay_private(tmp_path):
    real, link = tmp_path / "mine.kws", tmp_path / "current.kws"
    real.write_text("the first")
    real.chmod(0o600)
    link.symlink_to(real.name)
    Model.load("tiny").save(link, keep_previous=True)
    Model.load("default").save(link, keep_previous=True)
    assert link.is_symlink()
    assert {path.name: path.read_bytes() for path in tmp_path.glob("mine*")} == {
        "mine.previous-1.kws": b"the first",
        "mine.previous-2.kws": TINY.read_bytes(),
        "mine.kws": shipped_models()["default"].read_bytes(),
    }
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_newer_format_asks_for_an_upgrade(path):
    with pytest.raises(KwsError, match="upgrade kws"):
        Model.load(rewritten(path, lambda manifest: manifest.update(format=3)))


def test_a_mismatched_front_end_is_refused(path):
    rewritten(path, lambda manifest: manifest["frontend"].update(window_frames=60))
    with pytest.raises(KwsError, match="front end"):
        Spotter(path)


def test_a_zip_bomb_is_refused(path):
    with pytest.raises(KwsError, match="64 MiB"):
        Model.load(rewritten(path, **{"network.onnx": bytes(65 << 20)}))


def test_a_network_that_is_not_one_is_refused(path):
    assert_refused(run_kws("info", rewritten(path, **{"network.tflite": b"junk"})), "damaged")


def test_a_missing_model_names_the_shipped_ones():
    assert_refused(run_kws("info", "--model", "nowhere.kws"), "nowhere.kws", "default or tiny")


@given(st.data())
def test_a_cut_or_altered_file_is_refused_or_unharmed(path, either, data):
    content = bytearray(either.read_bytes())
    # The directory at the end and the first header are where a changed byte is least obvious.
    place = data.draw(st.integers(-400, 60) | st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        Model.load(path).save(path)
    except KwsError:
        return
    assert path.read_bytes() == either.read_bytes()


@pytest.mark.parametrize("value", [None, -1, 0, 2.5, 10**12, "text", [], {}, [None], float("nan")])
def test_nonsense_in_any_setting_is_refused_or_harmless(path, value):
    manifest = json.loads(zipfile.ZipFile(TINY).read("model.json"))
    places = [(None, key) for key in manifest]
    places += [(part, key) for part in ("frontend", "smoothing") for key in manifest[part]]
    refusals = 0
    for part, key in places:
        rewritten(path, lambda m, part=part, key=key: m.get(part, m).update({key: value}))
        try:
            spotter = Spotter(path)
        except KwsError:
            refusals += 1
        else:
            found = spotter.feed(say("yes")) + spotter.flush()
            assert all(event.label in spotter.labels for event in found)
    assert refusals >= len(places) - 4


@pytest.mark.parametrize("value", [None, True, 10**400, "\ud800", [1], {"a": 1}], ids=type)
def test_nonsense_in_the_provenance_is_refused_or_harmless(path, value, monkeypatch):
    log = logging.getLogger("kws")
    for setting in ("handlers", "propagate", "level"):  # which `main` changes
        monkeypatch.setattr(log, setting, getattr(log, setting))

    def places(parent):
        for key, child in parent.items():
            yield parent, key
            if key in ("size", "validation", "thresholds"):
                yield from places(child)
            if key == "credits":
                yield child, 0

    statuses = set()
    for index in range(len([*places(load_window("tiny").provenance)])):

        def edit(manifest, index=index):
            parent, key = [*places(manifest["provenance"])][index]
            parent[key] = value

        statuses.add(main(["info", str(rewritten(path, edit))]))
    assert statuses == {0, 1}


def test_a_window_model_loads_and_listens_without_the_phones_package():
    code = "import kws, sys; kws.Spotter('tiny'); print([m for m in sys.modules if 'phones' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_learned_words_are_stored_whole_as_json_and_raw_arrays(learned, path):
    made = learned_model("hey toaster", "read", keep=("yes",), window="tiny")
    model = Model.load(learned)
    assert model.provenance == made.provenance
    np.testing.assert_equal([*map(asdict, model.learned)], [*map(asdict, made.learned)])
    assert model.keywords == ("hey toaster", "read", "yes")
    assert all(model.phones.matches(made.phones, backend) for backend in ("litert", "onnx"))
    Model(model.window).save(path)
    assert path.read_bytes() == TINY.read_bytes()
    model.save(path)
    assert path.read_bytes() == learned.read_bytes()
    kinds = {name.rpartition(".")[2] for name in zipfile.ZipFile(path).namelist()}
    assert kinds == {"json", "f32", "i8", "tflite", "onnx"}


def test_keeping_every_word_is_still_format_1(path):
    window = load_window("tiny")
    Model(window, window.keywords[::-1]).save(path)
    assert path.read_bytes() == TINY.read_bytes()


def test_what_needs_a_whole_window_refuses_anything_else(learned, path):
    with pytest.raises(KwsError, match="words from kws learn"):
        load_window(learned)
    Model(load_window("tiny"), ("yes",)).save(path)
    with pytest.raises(KwsError, match="only some words"):
        load_window(path)


def said_as(*words, count=1, **changes):
    template = Template(words, Filter.neutral(words), 5, (5,) * len(words))
    return {"templates": (replace(template, **changes),) * count}


@pytest.mark.parametrize(
    ("changes", "count", "fault"),
    [
        ({"label": "unknown"}, 1, "labels"),
        ({}, 2, "labels"),
        ({}, 501, "number of learned words"),
        (said_as(("AH",), count=4001), 1, "number of pronunciations"),
        (said_as(("AH",) * 65), 1, "pronunciation"),
        (said_as(*[("AH",)] * 65), 1, "pronunciation"),
        (said_as(("AH",), ()), 1, "pronunciation"),
        (said_as(("XX",)), 1, "pronunciation"),
        (said_as(("AH",), threshold=float("inf")), 1, "learned word"),
        (said_as(("AH",), count=0), 1, "learned word"),
        (said_as(("AH",), word_limits=()), 1, "thresholds"),
        (said_as(("AH",), filter=Filter.neutral([("AH", "N")])), 1, "filter"),
    ],
)
def test_a_model_that_would_not_open_is_not_saved(changes, count, fault, learned, tmp_path):
    model = Model.load(learned)
    model = replace(model, learned=(replace(model.learned[0], **changes),) * count)
    with pytest.raises(KwsError, match=f"impossible {fault}$"):
        model.save(tmp_path / "model.kws")
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("backend", ["litert", "onnx"])
@pytest.mark.parametrize("fault", ["junk", "another network", "bands", "state"])
def test_a_phone_network_that_does_not_fit_is_refused_at_the_start(fault, backend, learned, path):
    archive, member = zipfile.ZipFile(learned), "tflite" if backend == "litert" else "onnx"
    filters = archive.read("phones/mel_filters.f32")
    members = {
        "junk": {f"phones/network.{member}": b"junk"},
        "another network": {f"phones/network.{member}": archive.read(f"network.{member}")},
        "bands": {"phones/mel_filters.f32": filters * 2},
    }.get(fault, {})

    def edit(manifest):
        if fault == "state":
            manifest["phones"]["states"].reverse()

    model = Model.load(rewritten(path, edit, learned, **members))
    with pytest.raises(KwsError, match=r"^the model's phone network is damaged[^\n]*$"):
        Spotter(model, backend=backend)


def test_info_refuses_a_phone_network_that_is_not_one(learned, path):
    rewritten(path, original=learned, **{"phones/network.tflite": b"junk"})
    assert_refused(run_kws("info", path), "damaged")


@pytest.mark.parametrize("value", [None, -1, 0, 2.5, 10**12, "text", [], {}, [None], float("nan")])
def test_nonsense_in_any_learned_setting_is_refused_or_harmless(learned, path, value):
    def places(parent):
        """Every key, and the first item of every list."""
        for key in parent if isinstance(parent, dict) else [0]:
            yield parent, key
            if key not in ("window", "takes") and isinstance(parent[key], dict | list):
                yield from places(parent[key])

    count = len([*places(json.loads(zipfile.ZipFile(learned).read("model.json")))])
    refusals = 0
    for index in range(count):

        def edit(manifest, index=index):
            parent, key = [*places(manifest)][index]
            parent[key] = value

        try:
            spotter = Spotter(rewritten(path, edit, learned))
        except KwsError:
            refusals += 1
        else:
            found = spotter.feed(say("hey toaster")) + spotter.flush()
            assert all(event.label in spotter.labels for event in found)
    assert refusals >= count - 6  # scales, limits and biases may be any small number


def test_info_describes_a_model():
    facts = json.loads(run_kws("info", "--json").stdout)
    assert list(facts["thresholds"]) == list(Model.load().keywords)
    assert "Speech Commands" in run_kws("info", "tiny").stdout
