"""Line charts as SVG text, so that a report needs neither scripts nor a plotting library."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 520, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 500, 60, 290
_STROKES = (("#0b6bcb", "none"), ("#c2410c", "7 4"), ("#15803d", "2 4"), ("#6b7280", "10 3 2 3"))


class Axis(NamedTuple):
    """An axis that runs from its first tick to its last."""

    title: str
    ticks: Mapping[float, str]

    def place(self, value: float, first: float, last: float) -> float:
        """Where a value lies between two pixel positions."""
        low, high = min(self.ticks), max(self.ticks)
        return round(first + (value - low) / (high - low) * (last - first), 1)


def axis_over(title: str, values: Sequence[float]) -> Axis:
    """An axis with round ticks that covers the values."""
    span = max(values) - min(values) or 1.0
    power = 10 ** math.floor(math.log10(span / 5))
    step = next(size * power for size in (1, 2, 5, 10) if span / (size * power) <= 6)
    steps = range(math.floor(min(values) / step), math.floor(max(values) / step) + 2)
    return Axis(title, {n * step: f"{n * step:g}" for n in steps})


def percent_axis(title: str) -> Axis:
    """An axis for shares from 0 to 1."""
    return Axis(title, {fifth / 5: f"{20 * fifth}%" for fifth in range(6)})


def line_chart(title: str, x: Axis, y: Axis, series: Mapping[str, Sequence[tuple[float, float]]]) -> str:
    """Up to four named lines, which differ in dashes as well as colour."""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="12" fill="#1f2937"><title>{escape(title)}</title>',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        _text(title, _LEFT, 20, "start", 'font-size="14" font-weight="600"'),
        _text(x.title, (_LEFT + _RIGHT) / 2, HEIGHT - 10, "middle"),
        _text(y.title, -(_TOP + _BOTTOM) / 2, 16, "middle", 'transform="rotate(-90)"'),
    ]
    for value, name in x.ticks.items():
        parts.append(_text(name, x.place(value, _LEFT, _RIGHT), _BOTTOM + 18, "middle"))
    for value, name in y.ticks.items():
        level = y.place(value, _BOTTOM, _TOP)
        parts += [
            f'<path d="M{_LEFT} {level}H{_RIGHT}" stroke="#e5e7eb"/>',
            _text(name, _LEFT - 8, level + 4),
        ]
    legend = _LEFT
    for (name, points), (colour, dashes) in zip(series.items(), _STROKES, strict=False):
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        placed = [(x.place(a, _LEFT, _RIGHT), y.place(b, _BOTTOM, _TOP)) for a, b in points]
        parts.append(f'<polyline points="{" ".join(f"{a},{b}" for a, b in placed)}" {stroke}/>')
        parts += [f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in placed]
        parts += [f'<path d="M{legend} 39h22" {stroke}/>', _text(name, legend + 27, 43, "start")]
        legend += 42 + 7 * len(name)
    return "\n".join([*parts, "</svg>"])


def _text(text: str, x: float, y: float, anchor: str = "end", style: str = "") -> str:
    return f'<text x="{x}" y="{y:g}" text-anchor="{anchor}" {style}>{escape(text)}</text>'
