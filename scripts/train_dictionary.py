"""Train ScSPM's dictionary on the public-domain and CC0 pictures that scikit-image ships.

./dev python scripts/train_dictionary.py
"""

import cv2
import numpy as np
from skimage import data
from sklearn.decomposition import MiniBatchDictionaryLearning

from vsum_core.features.scspm import DICTIONARY, dense_sift

PICTURES = "astronaut brick camera chelsea coffee coins grass gravel hubble_deep_field rocket text"


def descriptors() -> np.ndarray:
    found = []
    for name in PICTURES.split():
        picture = getattr(data, name)()
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
        for side in (200, 300, 450):
            scale = side / max(grey.shape)
            small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            found += [dense_sift(view).reshape(-1, 128) for view in (small, small.T)]
    rows = np.concatenate(found)
    return rows[np.linalg.norm(rows, axis=1) > 0.99]


if __name__ == "__main__":
    sample = np.random.default_rng(0).permutation(descriptors())[:24_000]
    model = MiniBatchDictionaryLearning(
        1024, alpha=0.15, batch_size=512, max_iter=1, dict_init=sample[:1024], random_state=0
    )
    atoms = model.fit(sample[1024:]).components_
    np.save(DICTIONARY, (atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).astype(np.float16))
