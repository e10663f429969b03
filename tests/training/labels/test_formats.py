import json
import logging

import cv2
import numpy as np
import pytest
from PIL import Image

from fieldmap.core.errors import FieldmapError
from fieldmap.training.labels import photos, read_labelled
from fieldmap.training.labels.classes import HILLS, LEAVES, PLANTS

BOX = [20, 10, 60, 30]
"""In a picture of 200 x 100."""
YOLO = "0 0.2 0.2 0.2 0.2\n"


def voc(name="a.jpg", size=(200, 100), box=(21, 11, 60, 30), label="ear"):
    corners = "".join(f"<{n}>{v}</{n}>" for n, v in zip(("xmin", "ymin", "xmax", "ymax"), box or (), strict=False))
    thing = f"<object><name>{label}</name><bndbox>{corners}</bndbox></object>" if box else ""
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{name}</filename>{sides}{thing}</annotation>"


def coco(name, box=(20, 10, 40, 20), **more):
    images = [{"id": 0, "file_name": name, "width": 200, "height": 100}]
    marks = [{"id": 0, "image_id": "0", "category_id": 1, "bbox": box, **more}] if box else []
    categories = [{"id": 0, "name": "my-project"}, {"id": 1, "name": "plant"}]
    return json.dumps({"images": images, "annotations": marks, "categories": categories})


def write(folder, files):
    """A name with no content is a photo, white in `BOX`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            image = np.zeros((100, 200, 3), np.uint8)
            image[10:30, 20:60] = 255
            (folder / name).write_bytes(cv2.imencode(name[name.rindex(".") :], image)[1].tobytes())
        else:
            (folder / name).write_text(content, encoding="utf-8")
    return folder


def read(folder, split="all", **options):
    return [photo.boxes.round(3).tolist() for photo in read_labelled(folder, split, 1, **options)]


CVAT = """<annotations><image name="a.jpg" subset="Train" width="200" height="100">
<box label="ear" xtl="20" ytl="10" xbr="60" ybr="30"/><tag label="sunny"/></image>
<image name="b.jpg" subset="Validation" width="200" height="100"/></annotations>"""
LAYOUTS = {
    "own tables": {
        "images.csv": "image,split\na.jpg,Training\nb.jpg,valid\n",
        "boxes.csv": "image,x0,y0,x1,y1\na.jpg,20,10,60,30\n",
        **dict.fromkeys(["images/a.jpg", "images/b.jpg", "masks/a.png"]),
    },
    "VOC devkit": {
        "Annotations/a.xml": voc("old name.jpg"),
        "Annotations/b.xml": voc("b.jpg", box=None),
        "ImageSets/Main/train.txt": "a\n",
        "ImageSets/Main/val.txt": "b\n",
        "ImageSets/Main/trainval.txt": "a\nb\n",
        **dict.fromkeys(["JPEGImages/a.jpg", "JPEGImages/b.jpg", "SegmentationClass/a.png"]),
    },
    "Roboflow VOC": {"train/a.xml": voc(), "train/a.jpg": None, "valid/a.xml": voc(box=None), "valid/a.jpg": None},
    "Roboflow COCO": {
        "train/_annotations.coco.json": coco("a.jpg"),
        "valid/_annotations.coco.json": coco("a.jpg", None),
        **dict.fromkeys(["train/a.jpg", "valid/a.jpg"]),
    },
    "COCO 2017": {
        "annotations/instances_train2017.json": coco("C:\\photos\\1.JPG"),
        "annotations/instances_val2017.json": coco("1.jpg", None),
        **dict.fromkeys(["train2017/1.jpg", "val2017/1.jpg"]),
    },
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: ['wheat']\n",
        "README.roboflow.txt": "Exported.",
        "train/labels/a_jpg.rf.12.txt": YOLO,
        "valid/labels/b_jpg.rf.34.txt": "",
        **dict.fromkeys(["train/images/a_jpg.rf.12.jpg", "valid/images/b_jpg.rf.34.jpg"]),
    },
    "Ultralytics outlines": {
        "wheat.yaml": "path: D:\\sets\\wheat\ntrain: [images/east]\nval: images/west\ntest:\nnames:\n  0: 麦穗\n",
        "labels/east/1.txt": "0 0.1 0.1 0.3 0.1 0.2 0.3",
        "labels/west/1.txt": "\n",
        **dict.fromkeys(["images/east/1.png", "images/west/1.png"]),
    },
    "CVAT YOLO": {
        "obj.names": "weed\near\n",
        "train.txt": "data/obj_train_data/a.jpg\n",
        "obj_train_data/a.txt": "0 0.5 0.5 0.1 0.1\r\n1 0.2 0.2 0.2 0.2\r\n",
        "obj_valid_data/b.txt": "",
        **dict.fromkeys(["obj_train_data/a.jpg", "obj_valid_data/b.jpg"]),
    },
    "CVAT": {"annotations.xml": CVAT, "images/a.jpg": None, "images/b.jpg": None},
    "LabelMe": {
        "训练集/一.json": json.dumps({"shapes": [{"label": "穗", "points": [[60, 30], [20, 10]]}]}),
        "验证集/二.json": json.dumps({"shapes": []}),
        **dict.fromkeys(["训练集/一.jpg", "验证集/二.jpg"]),
    },
    "Global Wheat 2021": {
        "competition_train.csv": "image_name,BoxesString,domain\na.png,20 10 60 30,Arvalis_1\n",
        "competition_val.csv": "image_name,BoxesString,domain\nb.png,no_box,UQ_2\n",
        "metadata_dataset.csv": "name;country\nUQ_2;Australia\n",
        "finds.csv": "image,x0,y0,x1,y1,score\nb.png,1,1,9,9,0.5\n",
        **dict.fromkeys(["images/a.png", "images/b.png"]),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_boxes_and_splits(tmp_path, layout):
    write(tmp_path, LAYOUTS[layout])
    assert (read(tmp_path, "train"), read(tmp_path, "val")) == ([[BOX]], [[]])


def test_global_wheat_2020_has_sites_and_photos_with_no_row(tmp_path):
    rows = "".join(f'{name},400,200,"[40.0, 20.0, 80.0, 40.0]",usask_1\n' for name in "ab")
    files = {"train.csv": "image_id,width,height,bbox,source\n" + rows, "test/d.jpg": None}
    files |= {"sample_submission.csv": "image_id,PredictionString\nd,1.0 0 0 50 50\n"}
    write(tmp_path, files | dict.fromkeys(f"train/{name}.jpg" for name in "abc"))
    assert read(tmp_path) == [[BOX], [BOX], []]
    assert read_labelled(tmp_path, "all", 1)[0].site == "usask_1"


def test_a_photo_that_global_wheat_gives_twice_is_left_out(tmp_path):
    table = "image_name,BoxesString,domain\na.png,20 10 60 30;1 1 5 5,A\nb.png,1 1 9 9,A\nb.png,2 2 9 9,B\n"
    assert read(write(tmp_path, {"train.csv": table, "a.png": None, "b.png": None})) == [[BOX, [1, 1, 5, 5]]]


def test_labelimg_may_mix_formats_and_leaves_unlabelled_photos_out(tmp_path):
    files = {"a.xml": voc(size=(0, 0)), "a.txt": "0 0.5 0.5 1 1", "b.txt": YOLO, "classes.txt": "ear\n"}
    assert read(write(tmp_path, files | dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"]))) == [[BOX], [BOX]]


def test_one_label_file_can_be_given(tmp_path):
    write(tmp_path, LAYOUTS["COCO 2017"])
    assert read(tmp_path / "annotations/instances_val2017.json") == [[]]
    assert read(write(tmp_path / "yolo", LAYOUTS["Roboflow YOLO"]) / "data.yaml") == [[BOX], []]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a.xml", voc(size=(100, 200), box=(71, 21, 90, 60))),
        ("a.xml", voc()),
        ("a.xml", voc(size=(50, 100), box=(36, 11, 45, 30))),
        ("a.txt", "0 0.8 0.2 0.2 0.2"),
    ],
)
def test_boxes_lie_on_their_objects_in_a_turned_photo(tmp_path, name, labels):
    write(tmp_path, {name: labels, "a.jpg": None})
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(tmp_path / "a.jpg") as stored:
        stored.copy().save(tmp_path / "a.jpg", exif=exif)
    (photo,) = read_labelled(tmp_path, "all", 1)
    x0, y0, x1, y1 = photo.boxes[0].round().astype(int)
    assert photo.image[y0:y1, x0:x1].mean() > 240 and (x1 - x0) * (y1 - y0) == 800


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": voc(size=(100, 200))}, "labels one of 100 x 200"),
        ({"a.xml": voc()[:-20]}, "a.xml is cut short"),
        ({"a.txt": "0 40 20 40 20"}, "a.txt, line 1"),
        ({"a.txt": YOLO + "1 0.5 0.5 0.1 0.1"}, 'class 0, class 1.*--classes "class 0=none"'),
        ({"x.json": coco("other.jpg")}, "names photos that are not in"),
        ({"x.json": coco("a.jpg"), "y.json": coco("a.jpg", (1, 1, 5, 5))}, "give a.jpg different labels"),
        ({"x.json": coco("a.jpg", (1, 1, float("nan"), 5))}, "x.json is cut short"),
        ({"boxes.csv": "image,x0,y0,x1,y1\na.jpg,900,10,950,30\n"}, "marks outside"),
        ({"boxes.csv": "image,x0,y0,x1,y1\na.jpg,60,10,20,30\n"}, "line 2: the box is not left"),
        ({"boxes.csv": "image,x,y,w,h\na.jpg,60,10,20,30\n"}, "neither boxes nor points"),
        ({"points.csv": "image,x,y\na.jpg,60,10\n"}, "this model learns boxes"),
        ({"counts.csv": "image,leaves\na.jpg,0\n"}, "line 2: that is not one plant's leaf count"),
        ({"counts.csv": "image,leaves\na.jpg,7\n"}, "this model learns places"),
        ({"train.csv": "image_name,BoxesString,domain\na.jpg,,A\n"}, "or no_box for none"),
        (
            {"rice/images.csv": "image\na.jpg", "maize/images.csv": "image\na.jpg", "a.txt": YOLO},
            "several crops. Give its folder maize or rice",
        ),
        ({"images.csv": "image\na.jpg\n"}, "holds no labels"),
    ],
)
def test_bad_labels_are_named(tmp_path, files, message):
    with pytest.raises(FieldmapError, match=message):
        read(write(tmp_path, files | {"a.jpg": None}))


@pytest.mark.parametrize(
    ("kind", "names", "told", "meanings"),
    [
        (
            HILLS,
            ["Floating", "漏秧", "seedlings", "algae"],
            "algae=none",
            ["floating", "missing", "unclassified", "none"],
        ),
        (HILLS, ["anything"], "", ["unclassified"]),
        (HILLS, ["A", "B"], "a＝合格，b=damaged", ["qualified", "damaged"]),
        (PLANTS, ["4", "5 leaves", "6叶", "Maize", "weed"], "", ["4", "5", "6", "plant", "none"]),
        (PLANTS, ["1"], "", ["plant"]),
        (PLANTS, ["0", "1"], "0=weed,1=plant", ["none", "plant"]),
        (PLANTS, ["V4", "class 0"], "V4=6,class 0=plant", ["6", "plant"]),
        (LEAVES, ["leaf_tip", "Leaves", "11.5"], "", ["tip", "leaf", "11.5"]),
    ],
)
def test_class_names_have_meanings(tmp_path, kind, names, told, meanings):
    assert list(kind.meanings(names, told, tmp_path).values()) == meanings


def test_splits_are_read_as_people_type_them(tmp_path, caplog):
    splits = {"a": "Train.", "b": "ｔｒａｉｎ", "c": "n/a", "d": "test", "e": "trian"}
    rows = "".join(f"{name}.jpg,20,10,60,30,{split}\n" for name, split in splits.items())
    write(tmp_path, {"boxes.csv": "image,x0,y0,x1,y1,split\n" + rows} | {f"{name}.jpg": None for name in splits})
    train, val = photos.read_train_and_val(tmp_path, 1)
    assert [photo.name for photo in train] == ["a.jpg", "b.jpg", "c.jpg"] and [photo.name for photo in val] == ["d.jpg"]
    assert "neither trained nor scored on: trian." in caplog.text


def test_an_attribute_gives_the_leaves(tmp_path):
    write(tmp_path, {"a.jpg": None, "instances_default.json": coco("a.jpg", attributes={"leaves": 5.0})})
    assert read_labelled(tmp_path, "all", 1, kind=PLANTS)[0].classes.tolist() == ["5"]


def test_memory_is_limited(tmp_path, monkeypatch, caplog):
    write(tmp_path, {"a.jpg": None, "a.txt": YOLO + "0 0.5 0.5 0.1 0.2"})
    (shrunk,) = read_labelled(tmp_path, "all", 0.5, finest_mm=1)
    assert (
        shrunk.image.shape == (50, 100, 3) and shrunk.gsd_mm == 1 and shrunk.boxes[0] == pytest.approx([10, 5, 30, 15])
    )

    monkeypatch.setattr(photos, "LEAST_PART_PX", 32)
    monkeypatch.setattr(photos, "MOST_GB", 3 * 70 * 70 / 1e9)
    with caplog.at_level(logging.WARNING):
        assert read(tmp_path) == [[[22, 22, 42, 42]]] and "middle 64 x 64" in caplog.text
    monkeypatch.setattr(photos, "MOST_GB", 1e-9)
    with pytest.raises(FieldmapError, match="over the limit"):
        read(tmp_path)
