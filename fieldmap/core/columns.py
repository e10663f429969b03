"""Arrays of one length, with an entry for each of some places."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from fieldmap.core.arrays import Array


@dataclass(frozen=True)
class Columns:
    """A base for dataclasses whose fields are all such arrays. Indexing picks entries, and adding joins them."""

    def __getitem__(self, chosen: Array | slice) -> Self:
        return type(self)(*(getattr(self, part.name)[chosen] for part in fields(self)))

    def __add__(self, other: Self) -> Self:
        return self.join([self, other])

    @classmethod
    def join(cls, groups: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(group, part.name) for group in groups]) for part in fields(cls)))
