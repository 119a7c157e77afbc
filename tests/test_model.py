import json
import logging
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_refused, run_kws, say

from kws import KwsError, Model, Spotter
from kws.cli.main import main
from kws.model import shipped_models

TINY = shipped_models()["tiny"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.kws"


def rewritten(path, edit=lambda manifest: None, **members):
    with zipfile.ZipFile(TINY) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        manifest = json.loads(source.read("model.json"))
        edit(manifest)
        members["model.json"] = json.dumps(manifest)
        for name in source.namelist():
            out.writestr(name, members.get(name, source.read(name)))
    return path


@pytest.mark.parametrize("name", shipped_models())
def test_saving_a_loaded_model_gives_the_same_bytes(name, path):
    Model.load(name).save(path)
    assert path.read_bytes() == shipped_models()[name].read_bytes()


def test_a_failed_save_leaves_the_old_file(tmp_path):
    model = Model.load("tiny")
    model.save(tmp_path / "model.kws")
    with pytest.raises(TypeError):
        replace(model, weights=None).save(tmp_path / "model.kws")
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
        Model.load(rewritten(path, lambda manifest: manifest.update(format=2)))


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
def test_a_cut_or_altered_file_is_refused_or_unharmed(path, data):
    content = bytearray(TINY.read_bytes())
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
    assert path.read_bytes() == TINY.read_bytes()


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
    for index in range(len([*places(Model.load("tiny").provenance)])):

        def edit(manifest, index=index):
            parent, key = [*places(manifest["provenance"])][index]
            parent[key] = value

        statuses.add(main(["info", str(rewritten(path, edit))]))
    assert statuses == {0, 1}


def test_info_describes_a_model():
    facts = json.loads(run_kws("info", "--json").stdout)
    assert list(facts["thresholds"]) == list(Model.load().keywords)
    assert "Speech Commands" in run_kws("info", "tiny").stdout
