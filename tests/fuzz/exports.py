"""Gold and predictions whose score is known, saved as pandas, R, Excel and scripts save them."""

import csv
import io
import json
from dataclasses import dataclass

import pandas as pd

LABELS = [
    ("lie", "truth"),
    ("truthful", "deceptive"),
    ("0", "1"),
    ("-1", "1"),
    ("1", "2", "3", "4", "5"),
    ("NA", "None"),
    ("TRUE", "FALSE"),
    ("A", "B", "C", "D"),
    ("LABEL_0", "LABEL_1"),
    ("half true", "pants on fire", "false"),
    ("id", "en", "ms"),  # Indonesian
    ("text", "review", "news"),
    ("#fake", "#real"),
    ("ложь", "правда"),
]
IDS = {
    "from 0": str,
    "from 1": lambda k: str(k + 1),
    "sparse": lambda k: str(7 * k + 3),
    "padded": lambda k: f"{k:04d}",
    "tweets": lambda k: str(1_234_567_890_123_456_789 + k),
    "named": lambda k: f"doc_{k}",
    "hexadecimal": lambda k: f"{(k + 1) * 2_654_435_761 % 2**32:08x}",
    "letters": lambda k: "q" + "".join("abcdefghij"[int(digit)] for digit in str(k)),
    "spaced": lambda k: f"Item {k + 1}",
    "hashed": lambda k: f"#{k + 1}",
    "dotted": lambda k: f"{k // 3 + 1}.{k % 3 + 1}",
}
_WORDS = ["the room", "was clean", "and, oddly,", 'a "view"', "staff", "never again", "café"]


def _delimited(separator, **options):
    return lambda frame, **layout: frame.to_csv(sep=separator, **layout, **options).encode()


def _r_csv(frame, index, header):
    numbered = frame.set_axis(frame.index + 1)
    return numbered.to_csv(index=index, header=header, quoting=csv.QUOTE_ALL).encode()


def _r_table(frame, index, header):
    """write.table leaves the row names without a heading."""
    numbered, layout = frame.set_axis(frame.index + 1), {"index": index, "header": header}
    return numbered.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_ALL, **layout).encode()


def _excel_csv(frame, **layout):
    text = frame.to_csv(sep=";", lineterminator="\r\n", **layout)
    return (text + (";" * (frame.shape[1] - 1 + layout["index"]) + "\r\n") * 2).encode("utf-8-sig")


def _workbook(frame, **layout):
    buffer = io.BytesIO()
    frame.to_excel(buffer, **layout)
    return buffer.getvalue()


def _json(orient, **options):
    return lambda frame, **layout: frame.to_json(orient=orient, **options).encode()


WITH_LAYOUT = {
    "csv": _delimited(","),
    "tsv": _delimited("\t"),
    "write.csv": _r_csv,
    "write.table": _r_table,
    "excel csv": _excel_csv,
    "xlsx": _workbook,
}
WRITERS = WITH_LAYOUT | {
    "parquet": lambda frame, index, header: frame.to_parquet(index=index),
    "json lines": _json("records", lines=True),
    "json columns": lambda frame, **layout: json.dumps(frame.to_dict("list")).encode(),
    **{f"json {way}": _json(way) for way in ("records", "split", "index")},
    "json default": _json("columns"),
}


@dataclass
class Export:
    frame: pd.DataFrame
    writer: str
    index: bool
    header: bool

    @property
    def content(self):
        return WRITERS[self.writer](self.frame, index=self.index, header=self.header)


@dataclass
class Case:
    gold: Export
    run: Export
    truth: list
    predicted: list


def case(random, plain=False):
    """Plain files are headed `id` and `label` or `prediction`, whatever else they hold."""

    def name(usual, *others):
        return usual if plain else random.choice([usual, *others])

    size, labels = random.choice([1, 2, 3, 4, 6, 12, 30, 60]), random.choice(LABELS)
    truth = random.choices(labels, k=size)
    predicted = [random.choice([label, random.choice(truth)]) for label in truth]
    texts = [" ".join(random.sample(_WORDS, 4)) + " very" * k + "." for k in range(size)]
    ids = list(map(random.choice(list(IDS.values())), range(size)))
    if random.random() < 0.3:
        random.shuffle(ids)

    id_name = name("id", "ID", "tweet_id", "doc", "index", None)
    keys = {id_name: ids} if id_name else {}
    gold = keys | {name("label", "gold", "class", "y_true", "answer"): truth}
    run = keys | {name("prediction", "y_pred", "label", "answer", "bert"): predicted}
    for columns, name, cells in [
        (gold, "text", texts),
        (gold, "author_id", [f"u{random.randrange(size)}" for _ in truth]),
        (run, "text", texts),
        (run, "gold_label", truth),
        (run, "score", [f"{random.random():.3f}" for _ in truth]),
        (run, "fold", [str(k % 2) for k in range(size)]),
    ]:
        if random.random() < 0.2:
            columns[name] = cells
    frames = [pd.DataFrame(gold), pd.DataFrame(run)]
    if random.random() < 0.2:  # As train_test_split leaves the index.
        frames[0].index = frames[1].index = random.sample(
            range(size + random.choice([0, 50])), size
        )
    if id_name and random.random() < 0.7:
        frames[1] = frames[1].iloc[random.sample(range(size), size)]
        if random.random() < 0.5:
            frames[1] = frames[1].reset_index(drop=True)
    return Case(*(_export(frame, random, plain) for frame in frames), truth, predicted)


def _export(frame, random, plain):
    if random.random() < 0.2:
        frame = frame[random.sample(list(frame), frame.shape[1])]
    writer = random.choice([*WRITERS, *["csv", "tsv"] * 4])
    header = plain or writer not in WITH_LAYOUT or random.random() < 0.6
    index = random.random() < 0.3 and not (plain and writer == "write.table")
    return Export(frame, writer, index, header)
