import numpy as np
import pytest
from scipy import stats

from boards import add, dataset_named
from deceptbench.api.compare import compare
from deceptbench.corpora.loading import load
from deceptbench.scoring.key import answer_key
from records import noisy


def test_the_difference_and_the_items_need_no_texts(cli):
    add("opspam", {"a": 100, "b": 130, "c": 400})
    found = cli("compare", "a", "b", "-d", "opspam", "--json").json
    dataset = dataset_named("opspam")
    key = answer_key(dataset)
    a, b = (noisy(dataset, wrong, seed) == key.gold for seed, wrong in enumerate((100, 130)))
    t = stats.ttest_rel(np.bincount(key.units, a), np.bincount(key.units, b)).statistic
    assert found["difference"] == pytest.approx(30 / 800)
    assert found["p_value"] == pytest.approx(2 * stats.t.sf(t / np.sqrt(1.5), 19))
    assert (found["only_a_right"], found["only_b_right"]) == ((a & ~b).sum(), (b & ~a).sum())
    ids = np.array(dataset.manifest.ids)[dataset.tested]
    assert [item["id"] for item in found["disagreements"]] == ids[a != b].tolist()
    assert {item["text"] for item in found["disagreements"]} == {None}


def test_the_text_gives_a_verdict_and_a_few_items(cli):
    add("opspam", {"a": 100, "b": 102, "c": 400})
    close = cli("compare", "a", "b", "-d", "opspam", "--items", 3).out
    assert "cannot tell them apart" in close and "smallest difference" in close
    assert sum(line.startswith("i") for line in close.splitlines()) == 1 + 3
    apart = cli("compare", "c", "a", "-d", "opspam").out
    assert "Difference: -37.5 points" in apart and "a is better" in apart


def test_a_system_does_not_differ_from_itself(cli):
    add("opspam", {"a": 100})
    text = cli("compare", "a", "a", "-d", "opspam").out
    assert "p = 1.000" in text and "agree on every text" in text


def test_over_seeds_an_item_has_its_commonest_label():
    for seed, wrong in enumerate((200, 0, 0)):
        add("abortion", {"a": wrong}, seed=seed)
    add("abortion", {"b": 0}, day=1)
    found = compare("a", "b", "abortion")
    assert found.difference.value == pytest.approx(-1 / 3)
    assert found.disagreements == ()


def test_texts_are_shown_on_request_and_belong_to_their_ids():
    add("sample", {"a": 0, "b": 5})
    corpus = load("sample")
    by_id = dict(zip(corpus.dataset.manifest.ids, corpus.texts, strict=True))
    found = compare("a", "b", "sample", texts=True)
    assert [item.text for item in found.disagreements] == [by_id[i.id] for i in found.disagreements]
    assert "DEMO" in str(found) and found.disagreements[0].text[:30] in str(found)


def test_a_mistyped_system_is_named(cli):
    add("opspam", {"svm": 100})
    done = cli("compare", "svn", "svm", "-d", "opspam")
    assert done.status == 2 and "Did you mean svm?" in done.err
