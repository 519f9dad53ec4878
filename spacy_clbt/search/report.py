"""A search's masks, scores and selection probabilities, as a table and as pictures."""

import csv
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from ..files import writing
from .record import Record

_CELL, _PLOT, _GAP, _LINE = 22, 130, 34, 18  # pixels
_SHOWN = 8.0  # points of score
_BLUE, _RED, _GREY = "#1f6fb2", "#c8442f", "#d9dde1"


def say(message: str) -> None:
    print(message, file=sys.stderr)


def write_reports(record: Record, best: int | None, metric: str, folder: Path) -> None:
    with writing(folder / "search.tsv") as out:
        table = csv.writer(out, delimiter="\t", lineterminator="\n")
        probabilities = [f"p({name})" for name in record.sources]
        table.writerow(["step", metric, "seconds", "best", *record.sources, *probabilities])
        for i, (mask, score, after) in enumerate(record.steps):
            figures = [i + 1, f"{score:.2f}", f"{record.time(mask):.3f}", int(i == best)]
            table.writerow([*figures, *map(int, mask), *(f"{p:.3f}" for p in after)])
    for name, picture in (("search.svg", _picture), ("speed.svg", _by_speed)):
        with writing(folder / name) as out:
            out.writelines(line + "\n" for line in picture(record, best, metric))


def _picture(record: Record, best: int | None, metric: str) -> Iterator[str]:
    """The scores, above a grid of sources and steps. Each column is one step."""
    left = 24 + 8 * max(6, *map(len, record.sources))
    grid = 2 * _GAP + _PLOT
    bottom = grid + _CELL * len(record.sources)
    width, height = left + max(_CELL * len(record.steps), 480) + 16, bottom + _GAP
    yield _opening(width, height)
    yield _text(left, _GAP - 14, f"Development {metric}. The chosen step is red.")
    yield _text(left, grid - 8, "Dot: the source is in the mask. Shade: its new probability.")
    yield from _scores([step.score for step in record.steps], best, left)
    for row, name in enumerate(record.sources):
        yield _text(left - 8, grid + _CELL * row + 15, name, "end")
    yield _text(left - 8, bottom + 15, "step", "end")
    for column, (mask, _, probabilities) in enumerate(record.steps):
        x = left + _CELL * column
        yield _text(x + _CELL / 2, bottom + 15, str(column + 1), "middle")
        for row, (on, probability) in enumerate(zip(mask, probabilities, strict=True)):
            y = grid + _CELL * row
            yield (
                f'<rect x="{x}" y="{y}" width="{_CELL}" height="{_CELL}" stroke="{_GREY}" '
                f'fill="{_BLUE}" fill-opacity="{0.7 * probability:.3f}"/>'
            )
            if on:
                yield _dot(x + _CELL / 2, y + _CELL / 2, _RED if column == best else "black")
    yield "</svg>"


def _scores(scores: list[float], best: int | None, left: int) -> Iterator[str]:
    low, high = min(scores), max(*scores, min(scores) + 1)

    def height(score: float) -> float:
        return round(_GAP + _PLOT * (high - score) / (high - low), 1)

    for tick in (low, (low + high) / 2, high):
        yield f'<path d="M{left} {height(tick)}h{_CELL * len(scores)}" stroke="{_GREY}"/>'
        yield _text(left - 8, height(tick) + 4, f"{tick:.1f}", "end")
    points = [(left + _CELL * (i + 0.5), height(score)) for i, score in enumerate(scores)]
    line = " ".join(f"{x},{y}" for x, y in points)
    yield f'<polyline points="{line}" fill="none" stroke="{_BLUE}"/>'
    yield from (_dot(x, y, _RED if i == best else _BLUE) for i, (x, y) in enumerate(points))


def _by_speed(record: Record, best: int | None, metric: str) -> Iterator[str]:
    """Each mask's best score against its time, with a line to its name in a list by rank."""
    scores = {mask: score for mask, score, _ in sorted(record.steps, key=lambda step: step.score)}
    chosen = None if best is None else record.steps[best].mask
    left, width, height = 60, 420, 2 * _PLOT
    high, slowest = max(scores.values()), max(map(record.time, scores)) or 1.0
    # Masks far below the best would squeeze those that matter together, so they lie on the axis.
    low = min(max(min(scores.values()), high - _SHOWN), high - 1)

    def place(seconds: float, score: float) -> tuple[float, float]:
        down = (high - max(score, low)) / (high - low)
        return round(left + width * seconds / slowest, 1), round(_GAP + height * down, 1)

    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    names = [
        f"{scores[mask]:.2f} {' + '.join(record.names(mask))}{' (chosen)' * (mask == chosen)}"
        for mask in ranked
    ]
    right = left + width + _GAP
    yield _opening(right + 8 * max(map(len, names)), max(height, _LINE * len(names)) + 3 * _GAP)
    yield _text(left, _GAP - 14, f"Development {metric} of each mask. The chosen one is red.")
    for share in (0, 0.5, 1):
        x, y = place(share * slowest, score := low + share * (high - low))
        yield f'<path d="M{left} {y}h{width}M{x} {_GAP}v{height}" stroke="{_GREY}"/>'
        yield _text(left - 8, y + 4, f"{score:.1f}", "end")
        yield _text(x, _GAP + height + 18, f"{share * slowest:.2f}", "middle")
    yield _text(left + width / 2, _GAP + height + 40, "Seconds for 1,000 words", "middle")
    points = {mask: place(record.time(mask), scores[mask]) for mask in ranked}
    for rank, (name, (x, y)) in enumerate(zip(names, points.values(), strict=True)):
        row = _GAP + _LINE * rank
        yield f'<path d="M{x} {y}L{right - 4} {row}" stroke="{_BLUE}" stroke-opacity="0.3"/>'
        yield _text(right, row + 4, name)
    for mask in sorted(points, key=lambda mask: mask == chosen):
        yield _dot(*points[mask], _RED if mask == chosen else _BLUE)
    yield "</svg>"


def _opening(width: int, height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
    )


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
