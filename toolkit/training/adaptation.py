"""Changes to a head that a few people suffice for. Each is folded into the head's own weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls
from torch import Tensor

from toolkit.data.faces import Faces
from toolkit.domain.colour import Floats
from toolkit.network.examples import features_of
from toolkit.network.heads import AleatoricHead, Head
from toolkit.network.skin_net import INFERENCE_BATCH, SkinNet
from toolkit.training.augmentation.anatomy import anatomy
from toolkit.training.augmentation.views import new_views
from toolkit.training.fair_flag import LIGHTNESS_EDGES

# People's errors have a σ of about 4, and a gain is expected within about 0.25 of 1.
AFFINE_PRIOR = (4 / 0.25) ** 2
HEAD_PRIOR = 10.0  # leaving the head as it is counts like this many people
STEADINESS = 2.0  # what a change under another light costs, against an error of the same size
RELIT_VIEWS = 384
SHAPE_PHOTOS = 256
SHAPE_ITERATIONS = 30


def map_to_instrument(
    head: Head,
    features: Tensor,
    lab: Floats,
    people: NDArray[np.object_],
    lighter: Sequence[float] = (),
) -> None:
    """Follow the head by the affine map, near the identity, that best gives the readings.

    `lighter` comes from `lighter_of`.
    """
    mean = head.mean(features).numpy(force=True).astype(np.float64)
    earlier = np.reshape(lighter, (-1, features.shape[1])) @ _weights(head).numpy(force=True).T
    change, offset = _regress(mean, lab - mean, lab, people, AFFINE_PRIOR * np.eye(3), earlier)
    apply_affine(head, np.eye(3) + change, offset, features)


def apply_affine(head: Head, matrix: Floats, offset: Floats, features: Tensor) -> None:
    """Turn each mean m into A m + b, and each Σ into A Σ Aᵀ.

    The mean is exact. A learned Σ is not linear in the weights, so it is matched on `features`.
    """
    a, b = (torch.tensor(values, dtype=torch.float32) for values in (matrix, offset))
    features = _thinned(features)
    with torch.no_grad():
        covariance = head.covariance(features)
        change = a - torch.eye(3)
        origin = head.mean(torch.zeros_like(features[:1]))[0]
        _add(head, change @ _weights(head), change @ origin + b)
    if isinstance(head, AleatoricHead) and covariance is not None:
        # Three errors a photo whose mean outer product is the new Σ, so they have its likelihood.
        variances, axes = torch.linalg.eigh(covariance)
        errors = (a @ (axes * (3 * variances.relu()).sqrt()[:, None])).mT
        _fit_shape(head, features.repeat_interleave(3, dim=0), errors.flatten(0, 1), exact=True)


def tune_head(
    head: Head,
    features: Tensor,
    lab: Floats,
    people: NDArray[np.object_],
    wobble: Floats,
    lighter: Sequence[float] = (),
) -> None:
    """Correct the mean from all the features, but only by what holds under other lights.

    `wobble` comes from `wobble_of`. Without it, one studio's even light would teach the head to
    read skin from brightness. `lighter` comes from `lighter_of`.
    """
    inputs = features.numpy().astype(np.float64)
    spread = np.cov(inputs.T, bias=True)
    spread += (0.1 * spread.diagonal().mean() + 1e-9) * np.eye(len(spread))  # for idle features
    penalty = HEAD_PRIOR * spread + STEADINESS * len(set(people)) * wobble
    errors = lab - head.mean(features).numpy(force=True)
    earlier = np.reshape(lighter, (-1, features.shape[1]))
    weights, offset = _regress(inputs, errors, lab, people, penalty, earlier)
    _add(head, torch.tensor(weights).float(), torch.tensor(offset).float())
    if isinstance(head, AleatoricHead):
        left = torch.tensor(errors - inputs @ weights.T - offset).float()
        _fit_shape(head, _thinned(features), _thinned(left))


@torch.no_grad()
def wobble_of(network: SkinNet, photos: Faces, features: Tensor, seed: int) -> Floats:
    """The covariance of the change in a photo's `features` under another light and camera."""
    face, changes = anatomy(network.trunk.window, network.device), []
    torch.manual_seed(seed)
    for batch in torch.randint(len(photos), (RELIT_VIEWS,)).split(INFERENCE_BATCH):
        views = new_views(torch.tensor(photos.crops(batch.numpy())), face)
        changes.append(network.trunk.read(views) - features[batch])
    return np.cov(torch.cat(changes).numpy().T, dtype=np.float64)


@torch.no_grad()
def lighter_of(network: SkinNet, photos: Faces) -> tuple[float, ...]:
    """Each feature's covariance with the L* that the network answers, over these photos.

    A study's photos may lack the cues that tell dark from light in the photos that the model
    learned from. This is all that the study needs of those photos to keep them apart.
    """
    features = features_of(network, photos, "Noting what tells dark from light")
    lightness = network.head.mean(features)[:, 0]
    return tuple(((lightness - lightness.mean()) @ features / len(features)).tolist())


def _regress(
    inputs: Floats,
    errors: Floats,
    lab: Floats,
    people: NDArray[np.object_],
    penalty: Floats,
    earlier: Floats,
) -> tuple[Floats, Floats]:
    """Ridge regression: weights (3, inputs), and an offset.

    It may not bring the answers for dark and light skin closer together. That would lower the mean
    error of a study with few dark people, at those people's cost. Each row of `earlier` is how the
    inputs move with L* in other photos, for which the same holds.
    """
    share = _shares(lab, people)
    centre = np.average(inputs, axis=0, weights=share)
    weighted = (inputs - centre).T * share
    inverse = np.linalg.inv(weighted @ (inputs - centre) + penalty)
    weights = (inverse @ weighted @ errors).T
    # The best weights for L* with `lighter @ weights >= 0`, by their Lagrange multipliers.
    lighter, root = np.vstack([weighted @ lab[:, 0], earlier]), np.linalg.cholesky(inverse)
    multipliers, _ = nnls((lighter @ root).T, -np.linalg.solve(root, weights[0]))
    weights[0] += inverse @ (multipliers @ lighter)
    return weights, np.average(errors, axis=0, weights=share) - weights @ centre


def _shares(lab: Floats, people: NDArray[np.object_]) -> Floats:
    """Each photo's weight. People weigh 1 on average, and more where their lightness is rare.

    The square root is a compromise: with equal bands, two or three people would decide the fit.
    """
    person, band = pd.factorize(people)[0], np.digitize(lab[:, 0], LIGHTNESS_EDGES)
    share = 1 / np.bincount(person)[person]
    share /= np.sqrt(np.bincount(band, share)[band])
    return np.asarray(share * (person.max() + 1) / share.sum())


def _weights(head: Head) -> Tensor:
    """The mean's weights (3, width), in Lab."""
    return head.mean.linear.weight * head.mean.spread.T


@torch.no_grad()
def _add(head: Head, weights: Tensor, offset: Tensor) -> None:
    """Add `weights` (3, width) times the features, and `offset`, to the mean. Both are in Lab."""
    head.mean.linear.weight.add_(weights / head.mean.spread.T)
    head.mean.linear.bias.add_(offset / head.mean.spread[0])


def _fit_shape(head: AleatoricHead, features: Tensor, errors: Tensor, exact: bool = False) -> None:
    """Scale each σ and turn the axes, alike in all photos. What makes it doubt bad light stays.

    `exact` errors hold no chance to overfit, so each photo's axes may turn by their own amount.
    """
    lab = head.mean(features).detach() + errors
    log_scale = torch.zeros(head.sigma.linear.out_features, requires_grad=True)
    turns = [
        values
        for name, values in head.named_parameters()
        if (exact or values.ndim == 1) and not name.startswith(("mean.", "sigma."))
    ]
    free = [log_scale, *turns]
    optimiser = torch.optim.LBFGS(free, max_iter=SHAPE_ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        # The prior keeps the scale finite where the errors vanish.
        value = head.loss(features, lab).mean() + 0.01 * log_scale.pow(4).sum()
        value.backward(inputs=free)
        return value.detach()

    with head.sigma.register_forward_hook(lambda _layer, _input, sigma: sigma * log_scale.exp()):
        optimiser.step(loss)
    with torch.no_grad():
        head.sigma.linear.weight.mul_(log_scale.exp()[:, None])
        head.sigma.linear.bias.mul_(log_scale.exp())


def _thinned(rows: Tensor) -> Tensor:
    return rows[np.random.default_rng(0).permutation(len(rows))[:SHAPE_PHOTOS]]
