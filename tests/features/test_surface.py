import pytest

from deceptbench.features.surface import SurfaceCounts


@pytest.mark.parametrize(
    ("text", "words_hashtags_mentions_emojis"),
    [
        ("", [0, 0, 0, 0]),
        ("#قطر @fan_1 hello 😀😀", [3, 1, 1, 2]),
        ("me@example.org likes C# &#39;", [6, 0, 0, 0]),
        ("🇶🇦 👍🏽 👨\u200d👩\u200d👧", [0, 0, 0, 3]),
    ],
)
def test_counts(text, words_hashtags_mentions_emojis):
    assert SurfaceCounts().fit_transform([text]).tolist() == [words_hashtags_mentions_emojis]
