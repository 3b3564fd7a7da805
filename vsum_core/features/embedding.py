"""A pretrained model that puts pictures and sentences in one space. Only loading it imports its libraries."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import field_validator
from rich.filesize import decimal

from vsum_core.errors import UsageError, reason_for
from vsum_core.settings.parameters import File, Parameters

_LIBRARIES = "torch", "transformers", "sentencepiece", "faiss"
_FILES = ["*.json", "*.safetensors", "*.model", "*.txt"]  # no code, and no pickles
_AT_ONCE = 8


class Model(Parameters):
    table = "search"

    model: str = "google/siglip-base-patch16-224@7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
    """An image-text model on the Hugging Face hub, such as SigLIP or CLIP, as NAME@COMMIT."""
    model_folder: File | None = None
    """A folder that holds such a model. With it, the hub is not asked."""

    @field_validator("model")
    @classmethod
    def _is_pinned(cls, name: str) -> str:
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)?@[0-9a-f]{40}", name):
            raise ValueError("give NAME@COMMIT, with all 40 digits of the commit, or a folder as search.model_folder")
        return name


def check_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise UsageError("search needs vsum's extra of that name: in vsum's folder, run pip install '.[search]'")


def fetch(model: Model, tell: Callable[[str], None] = lambda text: None) -> str:
    """The model's folder on this machine. It is downloaded the first time."""
    check_libraries()
    if model.model_folder:
        if not (model.model_folder / "config.json").is_file() or not any(model.model_folder.glob("*.safetensors")):
            raise UsageError(f"{model.model_folder} holds no model: it needs config.json and weights as .safetensors")
        return str(model.model_folder)
    from huggingface_hub import snapshot_download

    name, revision = model.model.split("@")
    wanted: dict[str, Any] = {"repo_id": name, "revision": revision, "allow_patterns": _FILES}
    with suppress(OSError):
        if any(Path(folder := snapshot_download(**wanted, local_files_only=True)).glob("*.safetensors")):
            return folder
    try:
        with _quiet_hub():
            size = sum(each.file_size for each in snapshot_download(**wanted, dry_run=True) if each.will_download)
        tell(f"Downloading {name} from the Hugging Face hub, once: {decimal(size)}")
        return snapshot_download(**wanted)
    except Exception as error:
        raise UsageError(
            f"cannot download {name} from the Hugging Face hub ({reason_for(error).splitlines()[0]}); "
            "copy its files from elsewhere, and name their folder with --set search.model_folder=FOLDER"
        ) from None


@contextmanager
def _quiet_hub() -> Iterator[None]:
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    disable_progress_bars()
    try:
        yield
    finally:
        enable_progress_bars()


class Embedder:
    """Gives rows of unit length, whose dot product says how well two things match."""

    def __init__(self, folder: str) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Where the processor has them, 16-bit floats take a third of the time and lose nothing.
        has_halves = any("bf16" in name and has for name, has in torch.cpu.get_capabilities().items())
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._type = torch.float16 if self._device == "cuda" else torch.bfloat16 if has_halves else torch.float32
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._model = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, **safely
            )
            self._processor = transformers.AutoProcessor.from_pretrained(folder, **safely)
        except Exception as error:
            raise UsageError(f"the model in {folder} does not load: {reason_for(error).splitlines()[0]}") from None
        if not all(hasattr(self._model, f"get_{kind}_features") for kind in ("image", "text")):
            raise UsageError(f"the model in {folder} is not one of both pictures and text")

    def pictures(self, pictures: Sequence[np.ndarray], threads: int) -> np.ndarray:
        self._prepare("vis", self._type)
        batches = (pictures[start : start + _AT_ONCE] for start in range(0, len(pictures), _AT_ONCE))
        inputs = (self._processor(images=list(batch), return_tensors="pt").to(self._type) for batch in batches)
        return np.concatenate([self._embed("image", each, threads) for each in inputs])

    def sentence(self, text: str, threads: int) -> np.ndarray:
        """SigLIP reads its answer off the last place, so it needs the padding that it was trained with."""
        self._prepare("text")
        inputs = self._processor(text=[text], padding="max_length", truncation=True, return_tensors="pt")
        return self._embed("text", inputs, threads)[0]

    def _prepare(self, prefix: str, dtype: Any = None) -> None:
        """The weights are mapped from their file, so the half of the model that is never used takes no memory."""
        for name, part in self._model.named_children():
            if name.startswith(prefix):
                part.to(self._device, dtype)

    def _embed(self, kind: Literal["image", "text"], inputs: Any, threads: int) -> np.ndarray:
        import torch

        torch.set_num_threads(threads)
        with torch.inference_mode():
            vectors = getattr(self._model, f"get_{kind}_features")(**inputs.to(self._device)).pooler_output
        return torch.nn.functional.normalize(vectors.float()).cpu().numpy()


def embedder(model: Model, tell: Callable[[str], None] = lambda text: None) -> Embedder:
    """A process loads a model once."""
    return _load(fetch(model, tell))


_load = lru_cache(1)(Embedder)
