"""Write the demo corpus in each shape that `datasets add` takes, into the current folder."""

from pathlib import Path

import deceptbench

folds = deceptbench.load_dataset("sample", fold=1).select_columns(["id", "text", "label", "group"])
folds.save_to_disk("saved")

for part, rows in folds.items():
    names = rows.features["label"].names
    table = rows.to_pandas().rename(columns={"text": "opinion", "group": "cafe"})
    table["fake"] = [int(names[number] == "deceptive") for number in table.pop("label")]
    table.to_csv(f"{part}.csv", index=False)
    for row in rows:
        path = Path("folders", names[row["label"]], f"{row['id']}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(row["text"], encoding="utf-8")
