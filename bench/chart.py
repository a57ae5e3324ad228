"""Draws panels of horizontal bars, one bar for each target, as SVG."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 80, 260, 190, 26, 52


@dataclass
class Panel:
    title: str
    subtitle: str
    values: list[float]
    goals: list[float]
    digits: int


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def draw_panel(panel: Panel, left: int) -> list[str]:
    scale = BAR_WIDTH / max(*panel.values, *panel.goals)
    parts = [text(left, 20, panel.title, ' font-weight="bold"'),
             text(left, 38, panel.subtitle, ' fill="#666"')]
    for row, (value, goal) in enumerate(zip(panel.values, panel.goals)):
        y = TOP + row * ROW_HEIGHT
        parts += [f'<rect x="{left}" y="{y}" width="{value * scale:.0f}" height="18" fill="#6b9fd4"/>',
                  f'<path d="M{left + goal * scale:.0f} {y - 3}v24" stroke="#222" stroke-width="2"/>',
                  text(left + max(value, goal) * scale + 6, y + 14, f"{value:.{panel.digits}f}x")]
    return parts


def draw(targets: list[str], panels: list[Panel], footnote: str) -> str:
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(panels), TOP + ROW_HEIGHT * (len(targets) + 1)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *(text(10, TOP + row * ROW_HEIGHT + 14, target) for row, target in enumerate(targets)),
        *(part for index, panel in enumerate(panels)
          for part in draw_panel(panel, LABEL_WIDTH + index * PANEL_WIDTH)),
        text(LABEL_WIDTH, height - 8, footnote, ' fill="#666"'), "</svg>\n"])
