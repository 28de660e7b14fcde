"""Print a command's result for people."""

import re
from collections.abc import Iterable

from rich import box, table
from rich.console import Console

from pnrelabel.tables import Table

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def show(blocks: Iterable[str | Table]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 120
    for block in blocks:
        if isinstance(block, str):
            console.print(CONTROL.sub(" ", block), soft_wrap=True)
        elif block.rows:
            _print_table(console, block)


def _print_table(console: Console, shown: Table) -> None:
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(shown.header):
        grid.add_column(name, justify="left" if number < shown.text_columns else "right", overflow="fold")
    for row in shown.rows:
        grid.add_row(*(CONTROL.sub(" ", cell) for cell in row))
    console.print(f"\n{shown.title}", style="bold")
    console.print(grid)
    if shown.note:
        console.print(shown.note, style="dim")
