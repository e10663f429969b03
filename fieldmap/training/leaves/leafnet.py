"""Wu and Wang's method: Leaf-net learns bins of the count, and a forest reads the count from its Fisher vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.mixture import GaussianMixture
from torch import Tensor, nn
from torch.nn import functional

from fieldmap.core.arrays import Array
from fieldmap.training.backbones import conv_unit
from fieldmap.training.leaves.photos import Photo, varied
from fieldmap.training.loop import as_input, fit

SIZE_PX, BATCH = 224, 8
COMPONENTS = (39, 39, 1)
"""The paper's vectors are 79, 79 and 3 times as long as their maps are deep, which is 2K + 1 for these."""
MOST_BINS, TREES = 10, 200


class Inception(nn.Module):
    """Kernels of three sizes side by side, then a 1x1 convolution that reduces their maps to `outputs`."""

    def __init__(self, inputs: int, branch: int, outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            [
                conv_unit(inputs, branch, 1),
                nn.Sequential(conv_unit(inputs, branch // 2, 1), conv_unit(branch // 2, branch, 3)),
                nn.Sequential(conv_unit(inputs, branch // 4, 1), conv_unit(branch // 4, branch, 5)),
            ]
        )
        self.reduce = conv_unit(3 * branch, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.reduce(torch.cat([branch(x) for branch in self.branches], 1))


class LeafNet(nn.Module):
    """Gives the paper's maps: 53x53x128, 25x25x288 and 3x3x64. The widths between them are fieldmap's."""

    def __init__(self, bins: int) -> None:
        super().__init__()
        pool = nn.MaxPool2d(3, 2)
        self.shallow = nn.Sequential(_unpadded(3, 16, 7, 2), _unpadded(16, 32, 3), pool, conv_unit(32, 128, 1))
        self.middle = nn.Sequential(_unpadded(128, 32, 3), pool, Inception(32, 96, 288))
        self.deep = nn.Sequential(Inception(288, 64, 96), pool, Inception(96, 64, 64), nn.AvgPool2d(4))
        self.classify = nn.Sequential(nn.Flatten(), nn.Dropout(0.3), nn.Linear(3 * 3 * 64, bins))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shallow = self.shallow((pixels - 180) / 70)
        middle = self.middle(shallow)
        return shallow, middle, self.deep(middle)


def _unpadded(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


def elbow_bins(counts: Array) -> Array:
    """The centres of k-means bins of the counts, with k where the squared error lies furthest below its chord."""
    tried = range(1, min(MOST_BINS, len(set(counts))) + 1)
    fits = [KMeans(bins, n_init=5, random_state=0).fit(counts[:, None]) for bins in tried]
    errors = np.array([fit.inertia_ for fit in fits])
    return np.sort(fits[int((np.linspace(errors[0], errors[-1], len(fits)) - errors).argmax())].cluster_centers_[:, 0])


def train_leafnet(photos: Sequence[Photo], centres: Array, steps: int, checkpoint: Path) -> LeafNet:
    def loss(network: LeafNet, rng: np.random.Generator) -> Tensor:
        batch = [varied(photos[number], SIZE_PX, rng) for number in rng.integers(len(photos), size=BATCH)]
        logits = network.classify(network(as_input([photo.image for photo in batch]))[-1])
        bins = [abs(centres - photo.leaves).argmin() for photo in batch]
        return functional.cross_entropy(logits, torch.tensor(bins, device=logits.device))

    return fit(LeafNet(len(centres)), loss, steps, checkpoint, rate=2e-3)


def fit_mixtures(descriptors: Sequence[Array]) -> dict[str, Array]:
    """A Gaussian mixture for the descriptors of each depth, as `fisher_vectors` takes them."""
    arrays: dict[str, Array] = {}
    for depth, (points, components) in enumerate(zip(descriptors, COMPONENTS, strict=True)):
        mixture = GaussianMixture(components, covariance_type="diag", reg_covar=0.01 * points.var(), random_state=0)
        mixture.fit(points.astype(float))
        parts = {"weights": mixture.weights_, "means": mixture.means_, "variances": mixture.covariances_}
        arrays |= {f"{name}{depth}": part.astype(np.float32) for name, part in parts.items()}
    return arrays


def fit_forest(vectors: Array, counts: Array) -> dict[str, Array]:
    return forest_arrays(RandomForestRegressor(TREES, max_features="sqrt", random_state=0).fit(vectors, counts))


def forest_arrays(forest: RandomForestRegressor) -> dict[str, Array]:
    """As `forest_mean` takes it."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name).ravel() for tree in trees])

    left, right = (
        np.where(children < 0, np.arange(sum(sizes)), children + roots.repeat(sizes)).astype(np.int32)
        for children in (joined("children_left"), joined("children_right"))
    )
    return {
        "roots": roots,
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "feature": joined("feature").clip(0).astype(np.int32),
        "threshold": joined("threshold"),
        "value": joined("value").astype(np.float32),
        "left": left,
        "right": right,
    }
