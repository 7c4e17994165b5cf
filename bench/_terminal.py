"""Prints tables and warnings. Nothing from a run is read as markup or as a control sequence."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from elm.bench._tables import Table

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def _text(value: object) -> str:
    return CONTROL.sub("\ufffd", str(value))


def print_tables(tables: Iterable[Table], warnings: Iterable[str] = ()) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for table in tables:
        cells = [[_text(cell) for cell in row] for row in table.rows]
        drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        widths = []
        for position, name in enumerate(table.columns):
            # A heading may wrap, but a figure is never cut short to fit a narrow terminal.
            widths.append(max(map(len, (*name.split(), *(row[position] for row in cells)))))
            drawn.add_column(name, justify="left" if position < table.labels else "right", width=widths[-1])
        for row in cells:
            drawn.add_row(*row)
        console.print(_text(table.title), style="bold", soft_wrap=True)
        wide = Console(markup=False, emoji=False, highlight=False, width=sum(widths) + 3 * len(widths))
        wide.print(drawn)
        console.print(_text(table.note) + "\n" * bool(table.note))
    for warning in warnings:
        console.print(f"Warning: {_text(warning)}", style="yellow", soft_wrap=True)
