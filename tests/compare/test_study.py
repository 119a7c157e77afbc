import json

import numpy as np
import pytest
from sklearn import metrics
from support import assert_refused, run_kws

from kws.compare import models
from kws.compare.dataset import find_examples
from kws.compare.features import ClipFeature
from kws.compare.report import save_report
from kws.compare.scoring import score
from kws.compare.study import Plan, compare

NEURAL = ["mlp", "tiny", "spectrogram-cnn-augmented"]


def test_every_classical_model_tells_tones_apart_and_is_reported(write_tones, tmp_path):
    labels = ("<b>$x^$", "mid", "high")
    data = write_tones(tmp_path / "data", "{label}/{speaker}_{take}.wav", labels)
    names = [name for name in models.CLASSICAL if name not in NEURAL]
    choices = "--models", ",".join(names), "--features", "mfcc13", "--folds", 2, "--jobs", 1
    done = run_kws("compare", data, *choices, "--json", "--report", tmp_path)
    results = {result["model"]: result for result in json.loads(done.stdout)["results"]}
    assert set(results) == set(names)
    assert results.pop("majority")["accuracy"] == pytest.approx(1 / 3)
    for result in results.values():
        assert result["accuracy"] == pytest.approx(np.trace(result["confusion"]) / 72)
        assert min(result["accuracy"], result["macro_f1"], result["roc_area"]) > 0.9
    assert results["kmeans"]["folds"][0]["cluster_sizes"] == [12, 12, 12]
    assert len(results["small-mlp"]["folds"][0]["sweep"]) == 12
    assert results["forest"]["size_bytes"] > 20 * results["tree"]["size_bytes"]
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "<b>" not in page
    for part in ("&lt;b&gt;$x^$", "ROC,", "Importances", "Clusters", "Variance", "Probability"):
        assert part in page


def test_networks_learn_and_show_their_curves(tones, tmp_path):
    study = compare(find_examples(tones), Plan(["mfcc13"], NEURAL, ["holdout"], folds=1, epochs=4))
    assert {result.model for result in study.results} == set(NEURAL)
    assert all(result.mean("accuracy") > 0.9 for result in study.results)
    save_report(study, "Tones", tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text("utf-8").count("Training loss") == len(NEURAL)


def test_a_network_scores_a_lone_row_as_it_does_in_a_batch():
    from kws.compare.neural import DeepMlp

    rows = np.random.default_rng(0).normal(size=(40, 5)).astype(np.float32)
    split = np.arange(30), np.arange(30, 40)
    network = DeepMlp(split, epochs=1, seed=0).fit(rows, (rows[:, 0] > 0).astype(int))
    assert network.predict_proba(rows[7:8]) == pytest.approx(
        network.predict_proba(rows)[7:8], abs=1e-5
    )


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_35_classes_work_though_one_has_a_single_clip(tones):
    examples = [one._replace(label=f"w{n % 34}") for n, one in enumerate(find_examples(tones))]
    examples[0] = examples[0]._replace(label="rare")
    plan = Plan(["mfcc13+pca999"], ["bayes", "knn", "svc"], ["leave-one-speaker-out"])
    for result in compare(examples, plan).results:
        assert result.confusion.shape == (35, 35)
        assert result.confusion.sum() == 72
        assert result.confusion[0, 0] == 0


@pytest.mark.parametrize("name", ["logistic", "knn", "svc"])
def test_held_out_rows_have_no_part_in_scaling_pca_or_choices(name):
    rng = np.random.default_rng(0)
    labels, train, test = np.arange(80) % 2, np.arange(60), np.arange(60, 80)
    rows = rng.normal(labels[:, None] / 3, 1, (80, 13))
    settings = models.FitSettings([(train[:40], train[40:])], epochs=1, seed=0)

    def fold():
        model = models.make(name, ClipFeature.parse("mfcc13+pca0.8"), settings)
        return score(model, rows, labels, train, test, 1)

    before = fold()
    area = metrics.roc_auc_score(labels[test], before.scores[:, 1])
    assert [one for _, one in before.rocs()] == pytest.approx([area, area])
    rows[-5:] *= 1000
    assert fold().scores[:-5] == pytest.approx(before.scores[:-5])


def test_a_mistaken_name_is_refused_before_any_audio_is_read(tmp_path):
    assert_refused(run_kws("compare", tmp_path / "absent", "--models", "knm"), "'knm'", "knn")
