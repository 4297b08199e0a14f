import json
from pathlib import Path

import pytest

from deceptbench.api.history import history
from deceptbench.api.run import run
from labs import Lab

GATE = "history", "--fail-on-regression"


@pytest.fixture
def lab():
    """`svm-word` drops from 90% to 60% in February; `nb` loses one text in March."""
    lab = Lab(".")
    lab.record("svm-word", 20, revision="a", day=10, author="Ann Lee")
    lab.record("nb", 50, revision="a", day=20, author="Борис")
    lab.record("svm-word", 80, revision="b", day=40, author="Ann Lee")
    lab.record("nb", 51, revision="b", day=70, author="Борис")
    return lab


def test_the_gate_fails_only_while_a_significant_drop_stands(cli, lab):
    assert cli("history").status == 0
    done = cli(*GATE)
    assert done.status == 1
    assert done.out.count("DROP") == 1
    assert "Regression: svm-word on abortion: -" in done.err
    assert [r["system"] for r in json.loads(cli(*GATE, "--json").out)["regressions"]] == [
        "svm-word"
    ]
    assert cli(*GATE, "-s", "nb").status == 0
    lab.record("svm-word", 21, revision="c", day=80)
    mended = cli(*GATE)
    assert (mended.status, mended.out.count("DROP")) == (0, 1)


def test_a_gate_with_nothing_to_check_does_not_pass(cli, lab, tmp_path):
    assert cli("-w", tmp_path, "history").status == 0
    assert cli("-w", tmp_path, *GATE).status == 2
    assert cli("-w", tmp_path, *GATE, "--since", "2026").status == 2
    assert cli(*GATE, "opspam").status == 2
    assert cli(*GATE, "--since", "2026-06").status == 0
    assert "Did you mean svm-word" in cli(*GATE, "-s", "svm-wrd").err
    assert "There is no author" in cli(*GATE, "--author", "Carl").err
    assert "Swap them" in cli(*GATE, "--since", "2026", "--until", "2025").err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-s", "SVM-*"], ["svm-word a", "svm-word b"]),
        (["abortion", "--author", "борис"], ["nb a", "nb b"]),
        (["-d", "abortion", "--author", "lee", "--since", "Feb 2026"], ["svm-word b"]),
        (["-s", "nb, svm-word", "--until", "2026-01"], ["svm-word a", "nb a"]),
    ],
)
def test_filters_hide_rows_and_leave_the_best_so_far(cli, lab, options, expected):
    results = cli("history", *options, "--json").json["results"]
    assert [f"{r['system']} {r['revision']}" for r in results] == expected
    assert [r["best_so_far"] for r in results] == [pytest.approx(1 - 20 / r["n"]) for r in results]


def test_the_plot_draws_scores_and_drops_and_names_stay_text(cli, lab):
    lab.record(r"_a $\bad{$", 10, day=90)
    axes = history().plot().axes[0]
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    assert names == [r"_a $\bad{$", "nb", "svm-word", "best so far", "significant drop"]
    n = len(lab.dataset().tested)
    for line, wrong in zip(
        axes.lines, [[10], [50, 51], [20, 80], [20, 20, 20, 20, 10], [80]], strict=True
    ):
        assert list(line.get_ydata()) == pytest.approx([100 - 100 * k / n for k in wrong])
    assert cli("history", "--plot", "plots/h.PNG").status == 0
    assert Path("plots/h.PNG").read_bytes().startswith(b"\x89PNG")
    assert "must end in" in cli("history", "--plot", "h.doc").err


def test_an_edit_does_not_clear_a_drop_and_a_later_start_accepts_it(cli, lab):
    lab.record("svm-word", 80, revision="b and a comment", day=80)
    assert cli(*GATE).status == 1
    assert cli(*GATE, "--since", "2026-03-15").status == 0


def test_a_revision_that_comes_back_from_the_cache_is_dated_by_its_return():
    source = Path("mine.py")
    template = "import deceptbench\n@deceptbench.system\ndef mine():\n    return lambda _: {!r}\n"
    for label in ("truthful", "deceptive", "truthful"):
        source.write_text(template.format(label))
        run("mine.py", "sample", jobs=1)
    first, second, third = history().revisions
    assert first.revision == third.revision
    assert first.time < second.time < third.time
    assert run("mine.py", "sample").results[0].filed[0].verdict == "unchanged"


def test_a_notebook_can_draw_the_plot_without_pyplot(lab):
    assert history().plot()._repr_png_().startswith(b"\x89PNG")
