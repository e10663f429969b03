from pathlib import Path
from types import SimpleNamespace

import pytest

from fieldmap.core.errors import FieldmapError
from fieldmap.models.model import Model
from fieldmap.training.labels.entries import Entry
from fieldmap.training.labels.seen import record_seen, unseen
from fieldmap.training.labels.splits import choose, settle_splits
from fieldmap.training.runs import checkpoints


def val_of(names, **about):
    entries = [Entry(Path(name), Path(), **about) for name in names]
    settle_splits(entries, Path())
    return {entry.photo.name for entry in entries if entry.split == "val"}


def test_a_fifth_is_kept_for_val_and_more_photos_hardly_change_it():
    names = [f"{number}.jpg" for number in range(300)]
    assert [len(val_of(names[:size])) for size in (1, 2, 8, 30)] == [0, 1, 2, 6]
    before, after = val_of(names[:200]), val_of(names[::-1], split="train")
    assert len(after) == 60 and len(before & after) > 35


def test_a_stated_split_is_kept():
    assert not val_of("abcdefghijk", split="train", split_is_stated=True)


def test_copies_of_a_photo_and_views_of_a_plant_stay_together():
    val = val_of(f"{number}_jpg.rf.{copy}.jpg" for number in range(40) for copy in "ab")
    assert val and len(val) == 2 * len({name.split("_")[0] for name in val})
    entries = [Entry(Path(f"{number}.jpg"), Path(), plant=str(number // 3)) for number in range(60)]
    settle_splits(entries, Path())
    assert len({(entry.plant, entry.split) for entry in entries}) == 20 and choose(entries, "val", Path())


def test_test_stands_for_val():
    entries = [Entry(Path(split), Path(), split=split) for split in ("train", "test")]
    settle_splits(entries, Path())
    assert choose(entries, "validation", Path()) == entries[1:]
    with pytest.raises(FieldmapError, match="1 in train, 1 in test"):
        choose(entries, "other", Path())


def test_a_model_is_not_scored_on_what_it_or_its_start_learned(tmp_path):
    a, b, c = photos = [SimpleNamespace(digest=digest) for digest in "abc"]
    (tmp_path / "tuned").mkdir()
    record_seen(tmp_path, [a])
    record_seen(tmp_path / "tuned", [b], Model(tmp_path))
    tuned = Model(tmp_path / "tuned")
    assert unseen(photos, tuned, "all") == [c] and unseen(photos, tuned, "train") == photos
    with pytest.raises(FieldmapError, match="learned from 2 of these 2"):
        unseen([a, b], tuned, "val")


def test_only_the_same_run_resumes(tmp_path):
    first, second = [SimpleNamespace(fingerprint=b"a")], [SimpleNamespace(fingerprint=b"b")]
    with pytest.raises(KeyboardInterrupt), checkpoints(tmp_path, first, None, 100) as saved:
        (saved / "half.pt").touch()
        raise KeyboardInterrupt
    for photos, steps, resumes in ((second, 100, False), (first, 200, False), (first, 100, True)):
        with checkpoints(tmp_path, photos, None, steps) as saved:
            assert (saved / "half.pt").exists() == resumes
    assert not list(tmp_path.iterdir())
    with pytest.raises(FieldmapError, match="the model to start from"), checkpoints(tmp_path, [], Model(tmp_path)):
        pass
