"""The augmentation table, gathered from whichever of its runs have finished."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.io.tables import csv_text

COLUMNS = ("flattened", "baseline", "affine", "cutmix", "fdda", "prlc", "both")
PUBLISHED = {
    ("duke", "fcbr"): (6.59, 6.94, 6.44, 6.68, 6.04, 6.32, 5.97),
    ("duke", "sasr"): (6.54, 6.34, None, None, 5.84, 6.10, 5.83),
    ("mshc", "fcbr"): (2.92, 3.87, 3.76, 3.52, 2.92, 3.16, 2.84),
    ("mshc", "sasr"): (2.87, 3.05, None, None, 2.92, 2.99, 2.90),
}
"""The paper's mean absolute distances in micrometres, by column."""


def table_rows(folder: Path) -> list[dict[str, Any]]:
    """A row a cell. A subject's error is the mean over its boundaries, and the SD is over the subjects."""
    runs, rows = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))], []
    for (data, network), published in PUBLISHED.items():
        for column, theirs in zip(COLUMNS, published, strict=True):
            if cell := [run for run in runs if (run["set"], run["network"], run["column"]) == (data, network, column)]:
                test, bent = ([each for run in cell for each in run[part].values()] for part in ("test", "bent"))
                means = [np.mean(list(subject.values())) for subject in test]
                figures = {
                    "MAD": np.mean(means),
                    "SD": np.std(means, ddof=1),
                    "bent": np.mean([list(x.values()) for x in bent]),
                }
                figures |= {name: np.mean([subject[name] for subject in test]) for name in test[0]}
                names = {
                    "set": data,
                    "network": network,
                    "column": column,
                    "folds": " ".join(str(run["fold"]) for run in cell),
                }
                rows.append(
                    names | cell[0]["budget"] | {"paper": theirs} | {k: round(float(v), 2) for k, v in figures.items()}
                )
    return rows


def save_table(folder: Path) -> str:
    """Write table.csv and table.png, and return the first."""
    from octviewer.io.figures import save_table_plot

    (folder / "table.csv").write_text(text := csv_text(rows := table_rows(folder)), "utf-8")
    save_table_plot(rows, folder / "table.png")
    return text
