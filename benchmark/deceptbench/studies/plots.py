"""Plots in one house style. matplotlib is loaded only when one is drawn."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import fill
from typing import Any

from deceptbench.base.escaping import one_line

# Okabe and Ito's colours, which readers with any kind of colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_MARKERS = "osD^vP"  # One fewer than the colours, so that 42 series all differ.
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
# matplotlib's own font has Latin, Greek, Cyrillic, Arabic and Hebrew. These add other scripts.
_OTHER_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Noto Sans Devanagari"),
    *("Noto Sans Thai", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)
_LONGEST_LABEL = 48


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its file."""
    title: str
    draw: Callable[[Any], None]
    """Draws on an empty matplotlib Figure, passing users' text through `legible`."""
    size: tuple[float, float] = (7, 4.2)

    def png(self) -> bytes:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _STYLE | {"font.family": _families()}]):
            figure = Figure(self.size, layout="constrained")
            figure.suptitle(fill(legible(self.title), int(11 * self.size[0])), fontsize=11)
            self.draw(figure)
            picture = io.BytesIO()
            figure.savefig(picture, format="png", dpi=160, metadata={"Software": None})
        return picture.getvalue()


@dataclass(frozen=True)
class Mark:
    """A value at a number or a name, with its interval if it has one."""

    at: float | str
    value: float
    interval: tuple[float, float] | None = None


Panels = Mapping[str, Mapping[str, Sequence[Mark]]]
"""By the title of a panel, then by the name of a series."""


def legible(text: str, instead: str | None = None) -> str:
    """`text` on one line. If no font here can draw it: `instead`, or its code points."""
    text, known = one_line(text), _glyphs()
    if instead is not None and not known.issuperset(map(ord, text)):
        return instead
    return "".join(letter if ord(letter) in known else f"<U+{ord(letter):04X}>" for letter in text)


def line_plot(name: str, title: str, panels: Panels, x_label: str, y_label: str) -> Plot:
    """Scores, given as fractions and drawn in percent, with a line for each series."""
    series = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    across = min(len(panels), 2)
    down = math.ceil(len(panels) / across)

    def draw(figure: Any) -> None:
        handles = {}
        for place, (heading, panel) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, place)
            axes.set(title=legible(heading), xlabel=legible(x_label), ylabel=legible(y_label))
            axes.grid(axis="y")
            places = list(dict.fromkeys(mark.at for marks in panel.values() for mark in marks))
            names = places if any(isinstance(at, str) for at in places) else None
            for label, marks in panel.items():
                handles[legible(label)] = _line(
                    axes, marks, series.index(label), len(series), names
                )
            _scale(axes, places)
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=3)

    return Plot(name, title, draw, (3 + 4 * across, 1 + 3.2 * down + 0.07 * len(series)))


def _line(
    axes: Any, marks: Sequence[Mark], number: int, of: int, names: list[float | str] | None
) -> Any:
    """A line with a band over numbers. Over names: points with bars, the series side by side."""
    shift = 0.4 * ((number + 0.5) / of - 0.5)
    at = [names.index(mark.at) + shift if names else mark.at for mark in marks]
    colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
    low, high = 100 * _bounds(marks)
    if names or len(marks) == 1:
        axes.vlines(at, low, high, color=colour, alpha=0.4, linewidth=3)
    else:
        axes.fill_between(at, low, high, color=colour, alpha=0.12, linewidth=0)
    values = [100 * mark.value for mark in marks]
    stroke = "none" if names else "-"
    return axes.plot(at, values, color=colour, marker=marker, markersize=4, linestyle=stroke)[0]


def _scale(axes: Any, places: Sequence[float | str]) -> None:
    """Values that span orders of magnitude, such as an SVM's costs, get a logarithmic axis."""
    numbers = sorted(place for place in places if not isinstance(place, str))
    if len(numbers) < len(places):
        axes.set_xticks(range(len(places)), [legible(_cut(str(place))) for place in places])
        axes.set_xlim(-0.5, len(places) - 0.5)
    elif numbers and numbers[-1] >= 50 * numbers[0] > 0:
        axes.set_xscale("log")
        axes.set_xticks(numbers, [f"{number:g}" for number in numbers])
        axes.minorticks_off()


def bar_plot(name: str, title: str, panels: Mapping[str, Sequence[Mark]], x_label: str) -> Plot:
    """Named horizontal bars, in panels side by side."""
    longest = max(map(len, panels.values()))
    across = min(len(panels), 2)
    down = math.ceil(len(panels) / across)

    def draw(figure: Any) -> None:
        for place, (heading, marks) in enumerate(panels.items()):
            axes = figure.add_subplot(down, across, place + 1)
            rows = range(len(marks))
            axes.barh(rows, [mark.value for mark in marks], color=COLOURS[place % len(COLOURS)])
            axes.hlines(rows, *_bounds(marks), color="#222222", linewidth=0.8)
            names = [
                legible(_cut(str(mark.at)), f"row {row} of the table")
                for row, mark in enumerate(marks, 1)
            ]
            axes.set_yticks(rows, names)
            axes.set(title=legible(heading), xlabel=legible(x_label), ylim=(longest - 0.4, -0.6))
            axes.grid(axis="x")

    letters = max((len(_cut(str(m.at))) for marks in panels.values() for m in marks), default=0)
    width = across * (4 + 0.06 * letters)
    return Plot(name, title, draw, (width, 0.4 + down * (1 + 0.2 * longest)))


def heat_map(
    name: str, title: str, cells: Mapping[tuple[str, str], Mark], rows: str, columns: str
) -> Plot:
    """Scores by row and column, each inscribed with its `at`. A cell that is absent stays blank."""
    down, across = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))

    def draw(figure: Any) -> None:
        axes = figure.add_subplot()
        grid = [
            [100 * cells[r, c].value if (r, c) in cells else math.nan for c in across] for r in down
        ]
        image = axes.imshow(grid, cmap="Blues", aspect="auto")
        for (row, column), mark in cells.items():
            colour = "white" if image.norm(100 * mark.value) > 0.6 else "black"
            place = across.index(column), down.index(row)
            axes.text(*place, mark.at, ha="center", va="center", color=colour, fontsize=8)
        axes.set_xticks(range(len(across)), map(legible, across), rotation=30, ha="right")
        axes.set_yticks(range(len(down)), map(legible, down))
        axes.set(ylabel=rows, xlabel=columns)
        axes.spines[:].set_visible(False)

    return Plot(name, title, draw, (3 + 0.95 * len(across), 2 + 0.6 * len(down)))


def _bounds(marks: Sequence[Mark]) -> Any:
    import numpy as np

    return np.array([mark.interval or (math.nan, math.nan) for mark in marks]).reshape(-1, 2).T


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return ["DejaVu Sans", *(name for name in _OTHER_FONTS if name in get_font_names())]


@cache
def _glyphs() -> frozenset[int]:
    from matplotlib.font_manager import findfont, get_font

    return frozenset(
        code for name in _families() for code in get_font(findfont(name)).get_charmap()
    )
