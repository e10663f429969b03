"""What the class names in a label file mean to each kind of model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import column_key, shorten, tidy

NONE = "none"
"""The meaning of a class that is not to be found."""
MOST_LEAVES = 40
_NOT_CROP = "weed background 杂草 背景"
_LEAVES = re.compile(r"(?:leaves|leaf|叶片?数?)?[ _-]*(\d{1,2}(?:[.,]\d+)?)[ _-]*(?:leaves|leaf|片?叶)?")


@dataclass(frozen=True)
class Kind:
    """What one kind of model finds."""

    words: Mapping[str, str]
    """For each meaning, other words for it. The first meaning is that of a mark with no class."""
    counts_leaves: bool = False
    """Whether a class may be a number of leaves."""
    needs: Literal["boxes", "points", "counts"] = "points"
    """The least that its labels must give. Boxes give points, and points give counts."""

    def meanings(self, names: Iterable[str], told: str, data: Path) -> dict[str, str]:
        """Of each name. `told` is the user's own list, such as "good=qualified,algae=none"."""
        given = self._told(told)
        found = {name: given.get(column_key(name)) or self._meaning(name) for name in dict.fromkeys(names)}
        if found.keys() <= {"0", "1", "2"}:  # these number classes, not leaves
            found = {name: given.get(name, "") for name in found}
        unknown = [name for name, meaning in found.items() if not meaning]
        # The one class of a set is what the set is of, whatever it is called.
        if unknown and len(found) > 1:
            raise FieldmapError(
                f"{data} has classes whose meaning is not known: {shorten(', '.join(unknown))}. "
                f'Give each one of {self._choices}, as in --classes "{shorten(unknown[0])}={NONE}".'
            )
        return {name: meaning or next(iter(self.words)) for name, meaning in found.items()}

    @property
    def _choices(self) -> str:
        return ", ".join([*self.words, *["a number of leaves"] * self.counts_leaves]) + f" or {NONE}"

    def _meaning(self, name: str) -> str:
        if self.counts_leaves and (number := _LEAVES.fullmatch(tidy(name).casefold())):
            leaves = float(number[1].replace(",", "."))
            return f"{leaves:g}" if 1 <= leaves <= MOST_LEAVES else ""
        key = column_key(name)
        for meaning, words in {**self.words, NONE: _NOT_CROP}.items():
            if not key or {key, key.removesuffix("s")} & {meaning, *words.split()}:
                return meaning
        return ""

    def _told(self, told: str) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in tidy(told).split(",") if pair.strip()]
        for name, _, meaning in pairs:
            if not (meaning.strip() and self._meaning(meaning)):
                raise FieldmapError(f"--classes gives '{shorten(name)}' no meaning. After an =, write {self._choices}.")
        return {column_key(name): self._meaning(meaning) for name, _, meaning in pairs}


EARS = Kind({"ear": "wheat wheatear wheathead head spike wheatspike 麦穗 小麦 穗"}, needs="boxes")
HILLS = Kind(
    {
        "unclassified": "hill rice seedling plant riceseedling 秧苗 水稻 秧穴 未分类",
        "qualified": "rooted normal good 合格 合格秧 合格秧苗 正常",
        "floating": "float 漂秧 漂浮",
        "damaged": "damage broken 伤秧 损伤",
        "missing": "miss gap 漏秧 漏插 缺苗 缺秧 缺穴",
    }
)
_PLANT = "maize corn seedling crop 玉米 玉米苗 植株"
PLANTS = Kind({"plant": _PLANT}, counts_leaves=True)
LEAVES = Kind({"leaf": "leaves 叶 叶片", "tip": "leaftip intact cut 叶尖", "plant": _PLANT}, True, "counts")
