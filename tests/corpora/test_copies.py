import random
from itertools import combinations

import pytest

from deceptbench.corpora import copies
from deceptbench.corpora.copies import find_copies
from deceptbench.corpora.grouping import connected


def edited_texts(seed):
    draw = random.Random(seed)
    texts = []
    for _ in range(40):
        words = [f"w{draw.randrange(200)}" for _ in range(draw.randint(5, 60))]
        for _ in range(4):
            texts.append(" ".join(words))
            for _ in range(draw.randint(0, 6)):
                words[draw.randrange(len(words))] = f"w{draw.randrange(200)}"
    return texts


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_what_comparing_all_pairs_finds(seed):
    texts = edited_texts(seed)
    pairs = [set(zip(text.split(), text.split()[1:], strict=False)) for text in texts]
    links = [
        [0 if row in (a, b) else None for row in range(len(texts))]
        for a, b in combinations(range(len(texts)), 2)
        if len(pairs[a] & pairs[b]) / len(pairs[a] | pairs[b]) >= 0.7
    ]
    expected = connected(*links)
    assert 40 < len(expected) < 130
    assert sorted(connected(find_copies(texts).near.tolist())) == sorted(expected)


def test_case_spacing_and_punctuation_make_no_difference_in_any_script():
    texts = [
        "Мы жили там три дня!",
        "мы  жили там, три дня",
        "酒店位置很好",
        "酒店位置很好。",
        "Ok",
        "ok!",
        "👍",
        "👎",
    ]
    found = find_copies(texts)
    assert found.same.tolist() == [0, 0, 1, 1, 2, 2, 3, 4]
    assert found.short.tolist() == [False] * 4 + [True] * 4
    assert find_copies(["Ok", ""]).near.tolist() == [0, 1]


def test_pairs_measured_grow_with_the_texts_even_if_all_follow_one_template(monkeypatch):
    measure, measured = copies._similarity, []
    monkeypatch.setattr(
        copies, "_similarity", lambda m, a, b: measured.append(len(a)) or measure(m, a, b)
    )
    template = " ".join(f"t{n}" for n in range(30))
    totals = []
    for n in (1000, 4000):
        found = find_copies([template + "".join(f" u{i}x{k}" for k in range(8)) for i in range(n)])
        assert len(set(found.near)) == n
        totals.append(sum(measured))
        measured.clear()
    assert 0 < totals[1] < 5 * totals[0]
