import csv
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import weka
from deceptbench.api.add import add_dataset
from deceptbench.api.export import export_dataset
from deceptbench.corpora.loading import load

TRICKY = [
    "=HYPERLINK(A1)",
    "+ great, - bad",
    "@someone hi",
    "-2+3",
    "?",
    'it\'s "quoted", 100% {so}\\n \\',
    "two\nlines\n\n% and\ta tab",
    "line\u2028separator and\x85more",
    "كذب ложь 🙂",
]


@pytest.fixture
def tricky():
    texts = [*TRICKY, *(f"Plain text number {k}." for k in range(21))]
    rows = [
        {"text": text, "label": ["half true", "it's a lie"][k % 2]} for k, text in enumerate(texts)
    ]
    Path("t.json").write_text(json.dumps(rows))
    add_dataset("tricky", "t.json", audit=False, title="<b>: #x\n---")
    return {row["text"]: row["label"] for row in rows}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def test_parts_follow_the_official_folds_and_dev_is_carved_by_group(cli):
    folder = Path(cli("datasets", "export", "sample", "--json").json["folder"])
    dataset = load("sample").dataset
    for split in dataset.splits:
        train, dev, test = (
            lines(folder / split.name / f"{p}.jsonl") for p in ("train", "dev", "test")
        )
        assert [row["id"] for row in test] == [dataset.manifest.ids[k] for k in split.test]
        assert sorted(r["id"] for r in train + dev) == [
            dataset.manifest.ids[k] for k in split.train
        ]
        assert {key for row in test for key in row} == {"id", "text"}
        assert not {row["group"] for row in train} & {row["group"] for row in dev}
        assert sorted(row["label"] for row in dev) == ["deceptive"] * 6 + ["truthful"] * 6
    assert (folder.parent / ".gitignore").read_text() == "*\n"
    assert "other folds' training files" in (folder / "README.md").read_text("utf-8")
    assert export_dataset("sample", "whole", dev=False).files["fold1/train.jsonl"] == 64


def test_an_official_dev_part_is_kept():
    parts = ["train"] * 20 + ["dev"] * 7 + ["test"] * 6
    rows = [{"text": f"Text {k}.", "label": "ab"[k % 2], "split": p} for k, p in enumerate(parts)]
    Path("t.json").write_text(json.dumps(rows))
    add_dataset("held", "t.json", audit=False)
    assert export_dataset("held").files == {"train.jsonl": 20, "dev.jsonl": 7, "test.jsonl": 6}


def test_texts_survive_json_lines_and_csv_and_none_is_a_formula(tricky):
    export_dataset("tricky", "j")
    assert {row["text"] for p in Path("j").glob("*/test.*") for row in lines(p)} == set(tricky)
    export_dataset("tricky", "c", format="csv")
    cells = []
    for path in Path("c").glob("*/test.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells += [row["text"] for row in csv.DictReader(file)]
    assert {cell.lstrip() for cell in cells} == set(tricky)
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_weka_reads_the_arff_files(tricky, require):
    require(weka.AVAILABLE, weka.MISSING)
    export_dataset("tricky", "a", format="arff")
    export_dataset("tricky", "j")
    # One file with the rows of three, which have the same header, saves starting Java for each.
    names = ("train", "dev", "test")
    texts = [Path(f"a/fold1/{name}.arff").read_text("utf-8").split("@data\n") for name in names]
    [header] = {header for header, _ in texts}
    Path("all.arff").write_text(header + "@data\n" + "".join(body for _, body in texts), "utf-8")
    saver = ["weka.core.converters.XRFFSaver", "-i", "all.arff", "-o", "all.xrff"]
    subprocess.run(["java", "-Dfile.encoding=UTF-8", "-cp", weka.JAR, *saver], check=True)
    read = [[v.text for v in row] for row in ElementTree.parse("all.xrff").iter("instance")]
    assert read == [
        [row["id"], row["text"], row.get("group"), row.get("label")]
        for name in names
        for row in lines(f"j/fold1/{name}.jsonl")
    ]


def test_hugging_face_loads_each_fold_with_its_label_names(tricky, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    export_dataset("tricky", "h", format="hf")
    fold = datasets.load_dataset("h", "fold2", cache_dir=tmp_path)
    assert {text for part in fold.values() for text in part["text"]} == set(tricky)
    assert (set(fold["test"]["label"]), set(fold["test"]["group"])) == ({-1}, {""})
    names = fold["train"].features["label"].names
    assert all(tricky[row["text"]] == names[row["label"]] for row in fold["validation"])
    again = add_dataset("again", "h", config="fold2", audit=False)
    assert (again.rows["unlabelled"].rows, again.info.card.labels) == (6, tuple(names))


def test_an_export_replaces_no_other_file(cli):
    assert [cli("datasets", "export", "sample", "-o", "out").status for _ in "12"] == [0, 0]
    Path("mine").mkdir()
    Path("mine/README.md").write_text("My notes.")
    assert "exists with other content" in cli("datasets", "export", "sample", "-o", "mine").err
    assert [path.read_text() for path in Path("mine").iterdir()] == ["My notes."]


def test_git_ignores_a_folder_that_an_export_creates_and_no_other():
    Path("mine").mkdir()
    for out in ("folds", "mine"):
        export_dataset("sample", out)
    assert [path.parent.name for path in Path().glob("*/.gitignore")] == ["folds"]
