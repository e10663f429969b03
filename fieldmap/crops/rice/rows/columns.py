"""Arrays of one length, with an entry for each of some places."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from fieldmap.core.arrays import Array


@dataclass(frozen=True)
class Columns:
    """A base for dataclasses whose fields are all such arrays. Indexing picks entries, and adding joins them."""

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(getattr(self, part.name)[chosen] for part in fields(self)))

    def __add__(self, other: Self) -> Self:
        names = (part.name for part in fields(self))
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))
