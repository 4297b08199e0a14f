import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from deceptbench.base import memo


class Step:
    """A costly step that notes what it was asked."""

    def __init__(self):
        self.runs = 0
        self.texts = []

    def arrays(self):
        self.runs += 1
        return {"values": np.arange(500, dtype=np.float32)}

    def upper(self, texts):
        self.texts += texts
        return [text.upper().encode() for text in texts]


def flip_the_middle_byte(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def test_nothing_is_kept_outside_a_directory(tmp_path):
    step = Step()
    with memo.directory(tmp_path), memo.directory(None):
        memo.arrays("step", 1, step.arrays)
    memo.arrays("step", 1, step.arrays)
    assert step.runs == 2
    assert not list(tmp_path.iterdir())


def test_arrays_are_computed_once_for_each_key(tmp_path):
    step = Step()
    with memo.directory(tmp_path):
        first, again, _ = (memo.arrays("step", key, step.arrays) for key in (1, 1, 2))
    assert step.runs == 2
    np.testing.assert_array_equal(again["values"], first["values"], strict=True)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], flip_the_middle_byte])
def test_damaged_arrays_are_computed_again_and_mended(tmp_path, damage):
    step = Step()
    with memo.directory(tmp_path):
        memo.arrays("step", 1, step.arrays)
        (entry,) = tmp_path.rglob("*.npz")
        entry.write_bytes(damage(entry.read_bytes()))
        assert memo.arrays("step", 1, step.arrays)["values"].tolist() == list(range(500))
        memo.arrays("step", 1, step.arrays)
    assert step.runs == 2


def test_objects_are_refused_rather_than_pickled(tmp_path):
    with memo.directory(tmp_path), pytest.raises(ValueError, match="pickle"):
        memo.arrays("step", 1, lambda: {"values": np.array([object()])})


def test_those_who_ask_at_once_share_one_computation(tmp_path):
    step = Step()

    def slowly():
        time.sleep(0.05)
        return step.arrays()

    def ask():
        with memo.directory(tmp_path):
            memo.arrays("step", 1, slowly)

    askers = [threading.Thread(target=ask) for _ in range(3)]
    for asker in askers:
        asker.start()
    for asker in askers:
        asker.join()
    assert step.runs == 1


def test_each_text_is_computed_once_for_each_key(tmp_path):
    step = Step()
    with memo.directory(tmp_path):
        assert memo.per_text("step", 1, ["a", "", "a"], step.upper) == [b"A", b"", b"A"]
        assert memo.per_text("step", 1, ["b", "", "a"], step.upper) == [b"B", b"", b"A"]
        memo.per_text("step", 2, ["a"], step.upper)
    assert step.texts == ["a", "", "b", "a"]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:5000], lambda b: b"x" * len(b), lambda b: b.replace(b"HOTEL", b"MOTEL")]
)
def test_damaged_texts_are_computed_again_and_mended(tmp_path, damage):
    step = Step()
    with memo.directory(tmp_path):
        memo.per_text("step", 1, ["hotel"], step.upper)
        (entry,) = tmp_path.rglob("*.sqlite")
        entry.write_bytes(damage(entry.read_bytes()))
        for _ in range(2):
            assert memo.per_text("step", 1, ["hotel"], step.upper) == [b"HOTEL"]
    assert step.texts == ["hotel", "hotel"]


def test_a_block_is_charged_once_for_what_others_computed(tmp_path, monkeypatch):
    ticks = iter(range(0, 100, 3))
    monkeypatch.setattr(memo, "time", SimpleNamespace(process_time=lambda: next(ticks)))

    def saved(texts):
        with memo.directory(tmp_path) as scope:
            for _ in range(2):
                memo.arrays("fit", 1, lambda: {"a": np.ones(1)})
                memo.per_text("cut", 1, texts, lambda new: [b"x"] * len(new))
        return scope.saved

    assert saved(["a", "b", "c"]) == 0
    assert saved(["a", "d"]) == 3 + 1
