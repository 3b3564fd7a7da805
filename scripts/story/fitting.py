"""Networks from examples, by least cross-entropy, with the weights held towards zero."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from vsum_core.methods.story.network import Network, chance


def _blank(examples, cues, outcomes):
    """A network with no weights that knows its cues' ranges, and its inputs for the examples."""
    columns = {name: np.concatenate([each[0][name] for each in examples]) for name in cues}
    low, high = np.array([np.quantile(columns[name], [0.002, 0.998]) for name in cues], np.float32).round(3).T
    first, second = np.zeros((len(cues) + 1, 0), np.float32), np.zeros((len(cues) + 1, outcomes), np.float32)
    network = Network(list(cues), low, np.maximum(high, low + 0.01), first, second)
    return network, network.inputs(columns)


def _least(loss, start, decay):
    def held(weights):
        value, slope = loss(weights.astype(np.float32))
        return value + decay * weights @ weights / 2, slope + decay * weights

    return minimize(held, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x.astype(np.float32)


def fit_outcomes(examples, cues, hidden, decay, members):
    """A network that tells several outcomes apart: the mean of some, each fitted to its own share of the examples."""
    truth = np.concatenate([each[1] for each in examples]).astype(np.float32)[:, 1:]
    blank, inputs = _blank(examples, cues, truth.shape[1])
    firsts, seconds = zip(
        *(_fit_layers(inputs[own::members].copy(), truth[own::members], hidden, decay, own) for own in range(members)),
        strict=True,
    )
    second = np.vstack([*(each[:hidden] for each in seconds), sum(each[hidden:] for each in seconds)]) / members
    return replace(blank, first=np.hstack(firsts), second=second)


def _fit_layers(inputs, truth, hidden, decay, seed):
    shapes = (inputs.shape[1], hidden), (hidden + inputs.shape[1], truth.shape[1])

    def unpack(weights):
        first, second = np.split(weights, [np.prod(shapes[0])])
        return first.reshape(shapes[0]), second.reshape(shapes[1])

    def loss(weights):
        first, second = unpack(weights)
        units = np.tanh(inputs @ first)
        log_odds = np.clip(units @ second[:hidden] + inputs @ second[hidden:], -40, 40)
        total = 1 + np.exp(log_odds).sum(axis=1, keepdims=True)
        error = (np.exp(log_odds) / total - truth) / len(inputs)
        back = error @ second[:hidden].T * (1 - units * units)
        slope = np.concatenate([(inputs.T @ back).ravel(), (units.T @ error).ravel(), (inputs.T @ error).ravel()])
        return (np.log(total).sum(dtype=float) - (log_odds * truth).sum(dtype=float)) / len(inputs), slope

    return unpack(_least(loss, np.random.default_rng(seed).normal(0, 0.3, sum(map(np.prod, shapes))), decay))


def fit_judges(examples, cues_of_each, decay):
    """Logistic regressions whose chances, multiplied, give that of the second outcome."""
    truth = np.concatenate([each[1] for each in examples]).astype(np.float32)[:, 1]
    blanks, inputs = zip(*(_blank(examples, cues, 1) for cues in cues_of_each), strict=True)
    ends = np.cumsum([each.shape[1] for each in inputs])

    def loss(weights):
        chances = [chance(own @ part) for own, part in zip(inputs, np.split(weights, ends[:-1]), strict=True)]
        joint = np.prod(chances, axis=0).clip(1e-6, 1 - 1e-6)
        error = (joint - truth) / (1 - joint) / len(truth)
        slope = np.concatenate([own.T @ (error * (1 - each)) for own, each in zip(inputs, chances, strict=True)])
        return -np.mean(truth * np.log(joint) + (1 - truth) * np.log(1 - joint), dtype=float), slope

    weights = _least(loss, np.isin(np.arange(ends[-1]), ends - 1) * 1.0, decay)
    return [
        replace(blank, second=part[:, None]) for blank, part in zip(blanks, np.split(weights, ends[:-1]), strict=True)
    ]


def fit_choice(examples, cues, decay):
    """Log odds by which one row is drawn from each example, so that it is likely to be one that would do."""
    examples = [each for each in examples if each[1].any() and not each[1].all()]
    blank, inputs = _blank(examples, cues, 1)
    would_do, counts = np.concatenate([each[1] for each in examples]), np.array([each[2] for each in examples])
    owner, shares = np.repeat(np.arange(len(examples)), [len(each[1]) for each in examples]), counts / counts.sum()

    def loss(weights):
        odds = np.exp(np.clip(inputs @ weights, -40, 40))
        whole, good = np.bincount(owner, odds), np.bincount(owner, odds * would_do)
        error = shares[owner] * odds * (1 / whole[owner] - would_do / good[owner])
        return shares @ np.log(whole / good), inputs.T @ error

    return replace(blank, second=_least(loss, np.zeros(inputs.shape[1]), decay)[:, None])
