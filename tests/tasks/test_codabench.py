import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from PIL import Image

from deceptbench.api.task_setup import write_codabench
from deceptbench.base.errors import InputError
from organising import kit_run, organise, write_csv


def test_the_scoring_program_runs_bare_and_agrees_with_the_receipts(tmp_path):
    organiser = organise(metric="macro_f1", public_share=0.3)
    bundle = write_codabench("t")
    assert bundle.parent == (organiser.root / "private").resolve()
    app = tmp_path / "app"
    shutil.unpack_archive(bundle, tmp_path)
    (app / "input").mkdir(parents=True)
    (tmp_path / "scoring_program").rename(app / "program")
    (tmp_path / "reference_data").rename(app / "input/ref")
    command = yaml.safe_load((app / "program/metadata.yaml").read_text())["command"]
    words = [word.replace("/app", str(app)) for word in command.split()[1:]]
    res, output = app / "input/res", app / "output/scores.json"

    def score():
        output.unlink(missing_ok=True)
        done = subprocess.run(
            [sys.executable, "-S", *words], capture_output=True, text=True, env={}
        )
        shutil.rmtree(res)
        assert not done.stdout
        return done.stderr if done.returncode else json.loads(output.read_text())

    news, twitter = (kit_run(organiser.kit, *own) for own in (("news", 20), ("twitter", 33)))
    expected = {
        "news": organiser.submit("a", "news", 20).score,
        "twitter": organiser.submit("a", "twitter", 33).score,
    }
    (res / "team").mkdir(parents=True)
    (res / "metadata").write_text("description: our system\n")
    book = openpyxl.Workbook()
    for row in news:
        book.active.append(row)
    book.save(res / "team/a.xlsx")
    columns = dict(zip(twitter[0], zip(*twitter[1:], strict=True), strict=True))
    pq.write_table(pa.table(columns), res / "team/b.parquet")
    assert score() == expected | {"overall": sum(expected.values()) / 2}

    res.mkdir()
    text = "Наш прогон\n" + "".join(f'"{name}";{label};"a, b"\r\n' for name, label in news)
    (res / "answer.txt").write_bytes(text.encode("cp1251"))
    assert score() == {"news": expected["news"], "overall": expected["news"] / 2}

    write_csv(res / "cut.csv", news[:-1])
    assert "1 id without a prediction" in score() and not output.exists()
    shutil.rmtree(app)


@pytest.mark.parametrize(("share", "items", "hidden"), [(0.3, 18, False), (0, 60, True)])
def test_the_bundle_has_what_codabench_asks_for_and_shows_no_final_score(
    monkeypatch, share, items, hidden
):
    monkeypatch.setattr("deceptbench.tasks.codabench.program_files", lambda libraries: {})
    organise(public_share=share, max_runs=3, title="A: title #1")
    with zipfile.ZipFile(write_codabench("t")) as bundle:
        competition = yaml.safe_load(bundle.read("competition.yaml"))
        Image.open(io.BytesIO(bundle.read(competition["image"]))).load()
        assert bundle.read(competition["terms"]) and bundle.read(competition["pages"][0]["file"])
        reference = json.loads(bundle.read("reference_data/reference.json"))
    assert len(reference["subtasks"]["news"]["gold"]) == items
    (phase,), (board,) = competition["phases"], competition["leaderboards"]
    assert (competition["version"], competition["title"]) == (2, "A: title #1")
    assert phase["start"] < phase["end"] == "2026-06-30 21:59:59" and phase["max_submissions"] == 3
    assert phase["hide_output"] == board["hidden"] == hidden
    assert [column["key"] for column in board["columns"]] == ["overall", "news", "twitter"]


def test_libraries_for_another_platform_are_refused_with_the_remedy():
    organise()
    Path("empty").mkdir()
    with pytest.raises(InputError, match="pip install --target libraries"):
        write_codabench("t", libraries="empty")
