"""Which photos are for training and which for scoring."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import column_key, is_missing, name_key, shorten
from fieldmap.training.labels.entries import Entry

log = logging.getLogger(__name__)
VAL_SHARE = 0.2
_WORDS = {"train": "train(?:ing)?|训练集?", "val": "val(?:id(?:ation)?)?|验证集?", "test": "test(?:ing)?|测试集?"}
_ROBOFLOW_COPY = re.compile(r"_[a-z]+\.rf\.[0-9a-z]+$")


def split_named(text: str) -> str:
    """train, val or test for their other spellings, nothing for n/a, and any other name as it is."""
    return "" if is_missing(text) else _match(column_key(text), "(?:{})") or name_key(text)


def split_of_file(name: str) -> str:
    """As in competition_val.csv and instances_train2017.json."""
    return _match(name, "(?:.*[^a-z])?(?:{})[^a-z].*")


def split_of_folders(names: Sequence[str]) -> str:
    """As in valid/images, train2017 and obj_train_data. The innermost counts."""
    splits = (_match(name, r"(?:obj_)?(?:{})(?:\d{{4}}|[_ -]?(?:data|images|labels|set))?") for name in names[::-1])
    return next(filter(None, splits), "")


def settle_splits(entries: list[Entry], data: Path) -> None:
    """What has no split follows its plant, or else is for training. A set with nothing to score on gives up a fifth."""
    of_plant = {entry.plant: entry.split for entry in entries if entry.plant and entry.split}
    for entry in entries:
        entry.split = entry.split or of_plant.get(entry.plant, "train")
    if others := {entry.split for entry in entries} - _WORDS.keys():
        log.warning(f"{data} has splits that are neither trained nor scored on: {shorten(', '.join(sorted(others)))}.")
    if not for_scoring(entries):
        stated = {entry.plant for entry in entries if entry.split_is_stated} - {""}
        free = [e for e in entries if e.split == "train" and not e.split_is_stated and e.plant not in stated]
        for entry in (aside := set_aside(free)):
            entry.split = "val"
        if aside:
            log.info(f"{data} has no val split, so {len(aside)} of its {len(entries)} photos are kept for one.")


def for_scoring(entries: list[Entry]) -> list[Entry]:
    """The val split, which may be empty. Where there is no val, test stands for it."""
    return [e for e in entries if e.split == "val"] or [e for e in entries if e.split == "test"]


def choose(entries: list[Entry], split: str, data: Path) -> list[Entry]:
    """One split, or `all`."""
    wanted = split_named(split)
    if chosen := for_scoring(entries) if wanted == "val" else [e for e in entries if wanted in (e.split, "all")]:
        return chosen
    present = ", ".join(f"{size} in {name}" for name, size in Counter(entry.split for entry in entries).items())
    remedy = "Move some to train" if wanted == "train" else "Give --split one of those, or all"
    raise FieldmapError(f"{data} has no photo whose split is '{split}'. It has {present}. {remedy}.")


def set_aside(entries: Sequence[Entry]) -> list[Entry]:
    """A fifth, drawn by their names, so that it is the same in every run and changes little as photos are added.

    The views of one plant stay together, and so do the altered copies that Roboflow makes of one photo.
    """
    names = [entry.plant or _ROBOFLOW_COPY.sub("", entry.photo.stem.casefold()) for entry in entries]
    ranked = sorted(set(names), key=lambda name: hashlib.sha256(name.encode(errors="replace")).digest())
    aside = set(ranked[: min(max(round(VAL_SHARE * len(ranked)), 1), len(ranked) - 1)])
    return [entry for entry, name in zip(entries, names, strict=True) if name in aside]


def _match(text: str, pattern: str) -> str:
    return next((split for split, word in _WORDS.items() if re.fullmatch(pattern.format(word), text.casefold())), "")
