"""Tables that octviewer writes."""

import csv
import io
from collections.abc import Mapping, Sequence


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """CSV in which no text can become a spreadsheet's formula. A column that a row lacks is empty."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(name, "")) for name in columns] for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
