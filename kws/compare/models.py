"""The models on offer, as scikit-learn estimators. A new one is one entry in `CLASSICAL`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from kws.arrays import Indices
from kws.compare.extraction import Rows
from kws.compare.features import ClipFeature, LogMel
from kws.compare.protocols import Split
from kws.training import architectures
from kws.training.architectures import FLATTEN, MAX_POOL, Architecture, conv, dense, dropout

type Estimator = Any

_MLP_EPOCHS = 50


@dataclass(frozen=True)
class FitSettings:
    """All that a model may know of its training fold besides the rows and labels."""

    validation: list[Split]
    epochs: int
    seed: int

    @property
    def fewest_rows(self) -> int:
        return min(len(train) for train, _ in self.validation)


class ClusterVote(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """k-means with a cluster per class. Each cluster answers with the labels that fell in it."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, rows: Rows, labels: Indices) -> Self:
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        count = len(self.classes_)
        self.means_ = KMeans(count, n_init=3, random_state=self.seed).fit(rows)
        self.votes_ = np.zeros((count, count))
        np.add.at(self.votes_, (self.means_.labels_, numbers), 1)
        self.cluster_sizes_ = sorted(self.votes_.sum(axis=1).astype(int).tolist(), reverse=True)
        self.adjusted_rand_index_ = adjusted_rand_score(labels, self.means_.labels_)
        return self

    def predict_proba(self, rows: Rows) -> Rows:
        votes = self.votes_[self.means_.predict(rows)]
        shares: Rows = votes / votes.sum(axis=1, keepdims=True).clip(1)
        return shares


def _deep_mlp(settings: FitSettings) -> Estimator:
    from kws.compare.neural import DeepMlp  # TensorFlow takes seconds to import

    return DeepMlp(settings.validation[0], _MLP_EPOCHS, settings.seed)


CLASSICAL: dict[str, Callable[[FitSettings], Estimator]] = {
    "majority": lambda _: DummyClassifier(),
    "logistic": lambda _: LogisticRegression(max_iter=1000),
    "forest": lambda s: RandomForestClassifier(300, class_weight="balanced", random_state=s.seed),
    "bayes": lambda _: GaussianNB(),
    "tree": lambda s: DecisionTreeClassifier(random_state=s.seed),
    "knn": lambda _: KNeighborsClassifier(),
    "svc": lambda _: SVC(kernel="poly", coef0=1),
    "small-mlp": lambda s: MLPClassifier(learning_rate_init=0.01, random_state=s.seed),
    "mlp": _deep_mlp,
    "kmeans": lambda s: ClusterVote(s.seed),
}

# Settings to choose among, on validation splits of the training fold. Ties go to the first.
SWEEPS: dict[str, Callable[[FitSettings], dict[str, list[int]]]] = {
    "knn": lambda s: {"n_neighbors": [k for k in (1, 3, 5, 9, 15) if k <= s.fewest_rows]},
    "small-mlp": lambda _: {"hidden_layer_sizes": [2, 8, 32, 128], "max_iter": [10, 30, 100]},
}

_SPECTROGRAM_CNN = Architecture(
    [
        *(layer for width in (16, 32, 64, 64) for layer in (conv(width, (3, 3)), MAX_POOL)),
        FLATTEN,
        *(layer for units in (256, 128) for layer in (dense(units), dropout(0.25))),
    ]
)
_AUGMENTED = "spectrogram-cnn-augmented"
NETWORKS = architectures.ARCHITECTURES | dict.fromkeys(
    ("spectrogram-cnn", _AUGMENTED), _SPECTROGRAM_CNN
)


def make(name: str, feature: ClipFeature | LogMel, settings: FitSettings) -> Estimator:
    """A pipeline, so that scaling and PCA only ever see what the model is trained on."""
    if isinstance(feature, LogMel):
        from kws.compare.neural import Cnn

        budget = settings.validation[0], settings.epochs, settings.seed
        network = Cnn(*budget, NETWORKS[name].layers, name == _AUGMENTED)
        return Pipeline([("model", network)])
    steps = [("scale", StandardScaler())]
    if feature.pca:
        most = min(settings.fewest_rows, len(feature.columns()))
        kept = feature.pca if feature.pca < 1 else min(int(feature.pca), most)
        steps.append(("pca", PCA(kept, random_state=settings.seed)))
    pipeline = Pipeline([*steps, ("model", CLASSICAL[name](settings))])
    if name not in SWEEPS:
        return pipeline
    grid = {f"model__{setting}": values for setting, values in SWEEPS[name](settings).items()}
    return GridSearchCV(pipeline, grid, cv=settings.validation, error_score="raise")
