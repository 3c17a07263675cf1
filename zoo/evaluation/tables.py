"""Scores as a table in Markdown, LaTeX or CSV."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from zoo.errors import unknown
from zoo.evaluation.scores import Scores
from zoo.models import markdown

LATEX_SIGNS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the \\ that ends a row, these two would be read as its options
    "*": "{*}",
} | {sign: "\\" + sign for sign in "&%$#_{}"}


@dataclass(frozen=True)
class Column:
    """`cells` are empty where nothing is known. With `text` they are users' words, which must stay words."""

    heading: str
    cells: list[str]
    text: bool = False


def score_table(results: Sequence[Scores], format: str = "markdown") -> str:
    """One row to each of `zoo.evaluate`'s results, as `markdown`, `latex` (for booktabs) or `csv`."""
    if format not in WRITERS:
        raise unknown("table format", format, WRITERS)
    return WRITERS[format]([column for column in _columns(results, format == "csv") if any(column.cells)])


def picture_table(scores: Scores) -> str:
    """One method's scores, picture by picture, in Markdown."""
    rows = {**scores.images, "mean": scores.mean}
    columns = [Column("image", list(rows), text=True)]
    for name, mean in scores.mean.items():
        cells = [_number(row.get(name), mean) for row in rows.values()]
        columns.append(Column(_heading(name, scores), cells))
    if twins := set(scores.twins or ()):
        columns.append(Column("twin in training", ["yes" * (name in twins) for name in rows]))
    return _markdown(columns)


def _columns(results: Sequence[Scores], split: bool) -> list[Column]:
    """With `split`, each number has a cell to itself."""

    def column(heading: str, cell: Callable[[Scores], str], text: bool = False) -> Column:
        return Column(heading, [cell(scores) for scores in results], text)

    first = results[0]
    columns = [
        column("benchmark", lambda scores: scores.benchmark or "", text=True),
        column("model", lambda scores: scores.model, text=True),
    ]
    for name in first.mean:
        cells = [_number(scores.mean[name], first.mean[name]) for scores in results]
        columns.append(Column(_heading(name, first), cells))
    for name in first.mean:
        columns += _difference_columns(results, name, split)
    if any(scores.twins is not None for scores in results):
        total = column("pictures", lambda scores: str(len(scores.images)))
        twins = column("twins in training", lambda scores: "" if scores.twins is None else str(len(scores.twins)))
        shares = [cell and f"{cell} of {count}" for cell, count in zip(twins.cells, total.cells, strict=True)]
        columns += [total, twins] if split else [Column(twins.heading, shares)]
    for name in first.mean if any(scores.twins for scores in results) else ():
        cells = [_number(scores.mean_without_twins.get(name), first.mean[name]) for scores in results]
        columns.append(Column(f"{name.upper()} without twins", cells))
    return [
        *columns,
        column("parameters", lambda scores: _optional(scores.parameters, "d" if split else ",")),
        column("GFLOPs at 256x256", lambda scores: _optional(scores.gflops, ".2f")),
        column("ms", lambda scores: _optional(scores.seconds and 1000 * scores.seconds, ".0f")),
    ]


def _difference_columns(results: Sequence[Scores], name: str, split: bool) -> list[Column]:
    like, gaps = results[0].mean[name], [scores.difference.get(name) for scores in results]
    sign = "" if split else "+"
    rows = [
        [_number(value, like, sign) for value in (gap.mean, gap.low, gap.high)] if gap else [""] * 3 for gap in gaps
    ]
    heading = f"{name.upper()} against the first"
    if split:
        ends = ("", " (95% low)", " (95% high)")
        return [Column(heading + end, [row[index] for row in rows]) for index, end in enumerate(ends)]
    return [Column(f"{heading} (95% interval)", [mean and f"{mean} ({low} to {high})" for mean, low, high in rows])]


def _heading(name: str, scores: Scores) -> str:
    return name.upper() + " (scaled to the reference)" * scores.scaled_to_reference


def _number(value: float | None, like: float, sign: str = "") -> str:
    """With as many decimals as suit the metric, of which `like` is a typical value."""
    return _optional(value, f"{sign}.{2 if abs(like) >= 2 else 4}f")


def _optional(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _rows(columns: Sequence[Column], escape: Callable[[str], str]) -> list[list[str]]:
    cells = [[escape(cell) if column.text else cell for cell in column.cells] for column in columns]
    return [[escape(column.heading) for column in columns], *map(list, zip(*cells, strict=True))]


def _markdown(columns: Sequence[Column]) -> str:
    headings, *rows = _rows(columns, markdown.as_text)
    return markdown.table(headings, rows)


def _latex(columns: Sequence[Column]) -> str:
    rows = _rows(columns, lambda text: "".join(LATEX_SIGNS.get(sign, sign) for sign in " ".join(text.split())))
    for row in rows[1:]:
        row[:] = [cell if column.text else cell.replace("-", "$-$") for cell, column in zip(row, columns, strict=True)]
    headings, *body = (" & ".join(row) + r" \\" for row in rows)
    alignment = "".join("l" if column.text else "r" for column in columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", headings, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}"])


def _csv(columns: Sequence[Column]) -> str:
    file = io.StringIO()
    # A spreadsheet runs a cell that starts like a formula.
    csv.writer(file, lineterminator="\n").writerows(_rows(columns, lambda text: re.sub(r"^(?=\s*[=+@-])", "'", text)))
    return file.getvalue().removesuffix("\n")


WRITERS = {"markdown": _markdown, "latex": _latex, "csv": _csv}
