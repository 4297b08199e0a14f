import json
from pathlib import Path

import pytest


def test_a_table_is_printed_and_written_and_no_record(cli, mirror):
    arguments = ("reproduce", "Russian", "-t", "accuracy", "-d", "abortion", "--shuffles", 2)
    document = cli(*arguments, "--jobs", 1, "--json").json
    folder = Path("reproductions/russian/accuracy_abortion")
    assert Path(document.pop("folder")) == folder.resolve()
    assert json.loads((folder / "study.json").read_text("utf-8")) == document
    row = document["tables"]["accuracy"][0]
    page = (folder / "README.md").read_text("utf-8")
    assert f"{100 * row['shuffled_low']:.1f}–{100 * row['shuffled_high']:.1f}" in page
    assert "our inference" in page
    assert {path.name for path in Path().iterdir()} == {".deceptbench", "reproductions"}


@pytest.mark.parametrize("paper", ["semantic-space", "russian", "apda-ngrams", "apda-svm"])
def test_with_no_corpus_the_published_figures_still_show(cli, paper):
    done = cli("reproduce", paper)
    assert done.status == 0
    assert "needs corpus" in done.out
    assert "deceptbench datasets import" in " ".join(done.out.split())
    assert Path("reproductions", paper, "README.md").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("semantic", "Did you mean semantic-space?"),
        ("russian -t 9", "Use one of: table-2, table-3, accuracy"),
        ("russian -d opspan", "Did you mean opspam"),
        ("semantic-space -t 8 -d sample", "There is no table-8 for sample"),
        ("semantic-space --liwc absent.dic", "absent.dic"),
        ("russian --liwc absent.dic", "reads no dictionary"),
        ("russian --test-files .", "is for the table `runs`"),
        ("apda-svm --test-files .", "holds no file like"),
        ("apda-svm --test-files absent.csv", "does not exist"),
        ("apda-svm --shuffles 1000000", "from 0 to 10,000"),
    ],
)
def test_bad_input_names_its_remedy(cli, arguments, message):
    done = cli("reproduce", *arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not Path("reproductions").exists()
