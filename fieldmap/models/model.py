"""A model is a folder: `card.json`, ONNX networks, and `.npz` arrays."""

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import FieldmapError

SHIPPED = Path(__file__).parent / "shipped"
CARD = "card.json"


@dataclass(frozen=True)
class Model:
    """Holds only its path, so it can be sent to a worker. What it loads is kept for the life of the process."""

    folder: Path

    @functools.cached_property
    def card(self) -> dict[str, Any]:
        """Its job, training data, scores and resolution range."""
        try:
            return json.loads((self.folder / CARD).read_bytes())
        except (OSError, ValueError) as error:
            raise FieldmapError(f"{self.folder / CARD} cannot be read: {error}. Train or copy it again.") from error

    @functools.cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.folder.iterdir()):
            if path.suffix in (".json", ".onnx", ".npz"):
                digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def network(self, name: str = "network") -> Callable[[Array], list[Array]]:
        from fieldmap.models.network import load

        return load(self.folder / f"{name}.onnx")

    def arrays(self, name: str) -> dict[str, Array]:
        with np.load(self.folder / f"{name}.npz", allow_pickle=False) as arrays:
            return dict(arrays)


def find_model(job: str, name_or_path: str | Path | None = None) -> Model:
    """A shipped model of that job by name, or the model in a folder."""
    shipped = {path.parent.name: path.parent for path in (SHIPPED / job).glob(f"*/{CARD}")}
    folder = shipped.get(str(name_or_path or "default")) or Path(name_or_path or "default")
    if not (folder / CARD).is_file():
        raise FieldmapError(
            f"'{folder}' is not a model. Give a folder made by fieldmap train, or one of: {', '.join(sorted(shipped))}."
        )
    model = Model(folder.resolve())
    if model.card.get("job") != job:
        raise FieldmapError(f"{folder} is a model for {model.card.get('job')}. Give one for {job}.")
    return model


def write_card(folder: Path, card: dict[str, Any]) -> Model:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CARD).write_text(json.dumps(card, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    return Model(folder)
