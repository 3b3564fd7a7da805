"""Fit the network that finds transitions, on edits that are composed of real footage. It needs PyTorch.

    ./dev python scripts/shots/fit.py VIDEO...

A video has labels beside it, as docs/labels.md describes them, or else is a single shot.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from editing import compose
from stock import takes_of

from vsum_core.shots.cues import REACH, cues_of
from vsum_core.shots.detector import DILATIONS, OUTPUTS, WEIGHTS

FRAMES, CHANNELS, BATCH = 320, 48, 16
_stock = []


def targets_of(transitions):
    targets = {name: np.zeros(FRAMES + 200, np.float32) for name in OUTPUTS}
    for kind, first, last in transitions:
        targets[kind][first : last + 1] = 1
        if kind != "cut":
            targets["within"][first : last + 1] = 1
            targets["middle"][first : last + 1] = np.minimum(1.3 * np.hanning(last - first + 3)[1:-1], 1)
    return np.stack(list(targets.values()), axis=1)[:FRAMES]


def example(seed):
    thumbnails, transitions = compose(np.random.default_rng(seed), _stock, FRAMES)
    cues = cues_of(np.pad(thumbnails, ((REACH, REACH), (0, 0), (0, 0), (0, 0)), "edge"))
    return cues.astype(np.float16), targets_of(transitions).astype(np.float16)


def examples(videos, count):
    cv2.setNumThreads(1)
    with ProcessPoolExecutor() as pool:
        stock = [takes for takes in pool.map(takes_of, videos) if takes]
    with ProcessPoolExecutor(initializer=_stock.extend, initargs=(stock,)) as pool:
        return map(np.array, zip(*pool.map(example, range(count), chunksize=16), strict=True))


def fit(cues, targets, epochs):
    """The same network as in detector.py."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    mean, spread = (measure(cues[:500].astype(np.float32), axis=(0, 1)) for measure in (np.mean, np.std))
    first, last = nn.Conv1d(len(mean), CHANNELS, 1), nn.Conv1d(CHANNELS, len(OUTPUTS), 1)
    layers = [nn.Conv1d(CHANNELS, CHANNELS, 3, padding=step, dilation=step) for step in DILATIONS]
    optimizer = torch.optim.AdamW(nn.ModuleList([first, *layers, last]).parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=epochs * -(-len(cues) // BATCH))
    for epoch in range(epochs):
        losses = []
        for rows in torch.randperm(len(cues)).split(BATCH):
            inputs, wanted = (torch.tensor(each[rows.numpy()]).float() for each in (cues, targets))
            inputs = ((inputs - torch.tensor(mean)) / torch.tensor(spread)).mT
            hidden = first(nn.functional.pad(inputs, (REACH, REACH), "replicate")).relu()
            for layer in layers:
                hidden = hidden + layer(hidden).relu()
            # A cut is one frame among many, and a kind matters only within a gradual change.
            weights = torch.cat([torch.tensor([8.0, 1, 1]).expand(*wanted.shape[:2], 3), wanted[..., [1] * 3] / 3], 2)
            loss = nn.functional.binary_cross_entropy_with_logits(last(hidden[..., REACH:-REACH]).mT, wanted, weights)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)

    def taps(layer):
        return layer.weight.detach().numpy().T

    scaled = taps(first)[0] / spread[:, None]
    return {
        "in": scaled,
        "in_bias": first.bias.detach().numpy() - mean @ scaled,
        "layers": np.array([taps(layer) for layer in layers]),
        "layers_bias": np.array([layer.bias.detach().numpy() for layer in layers]),
        "out": taps(last)[0],
        "out_bias": last.bias.detach().numpy(),
    }


def save(weights):
    np.savez_compressed(WEIGHTS, **{name: values.astype(np.float16) for name, values in weights.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--edits", type=int, default=14_000, help="how many to compose")
    parser.add_argument("--epochs", type=int, default=16)
    arguments = parser.parse_args()
    save(fit(*examples(arguments.videos, arguments.edits), arguments.epochs))
