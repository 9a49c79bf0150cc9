"""The comparison's latencies as SVG: bars on a logarithmic axis, which start from tfc's."""

from __future__ import annotations

import math

from engines import ENGINES
from tables import Results, peers_in, ratio

# Mid tones on no background, so that light and dark pages both suit.
_INK = "#78828c"
_COLOURS = {"libtensorflow": "#e08a1e", "onnxruntime": "#3b8ede", "litert": "#1fa67a", "openvino": "#c76ab0"}
_WIDTH, _PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP = 760, 130, 710, 84
_BAR_PITCH, _MODEL_GAP, _LEGEND_PITCH = 14, 14, 130


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}" opacity="{opacity}"/>'


def chart(results: Results, setting: str) -> str:
    peers = peers_in(results)
    ratios = {name: [ratio(row, peer, "latency_ms") for peer in peers] for name, row in results.items()}
    powers = [math.log2(each) for row in ratios.values() for each in row if isinstance(each, float)]
    least, most = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    model_pitch = len(peers) * _BAR_PITCH + _MODEL_GAP
    bottom = _PLOT_TOP + len(results) * model_pitch

    def x_of(power: float) -> float:
        return _PLOT_LEFT + (power - least) / (most - least) * (_PLOT_RIGHT - _PLOT_LEFT)

    parts = [
        _text(10, 22, "Latency as a multiple of tfc's", 'font-size="16" font-weight="bold"'),
        _text(10, 42, f"{setting}. A bar to the right means that tfc is faster."),
    ]
    for index, peer in enumerate(peers):
        x = _PLOT_LEFT + index * _LEGEND_PITCH
        parts += [_box(x, 58, 12, 12, _COLOURS[peer]), _text(x + 18, 69, ENGINES[peer].title)]
    for power in range(least, most + 1):
        parts.append(_box(x_of(power) - 0.5, _PLOT_TOP, 1, bottom - _PLOT_TOP, _INK, 0.25 if power else 1))
        parts.append(_text(x_of(power), bottom + 16, f"{2**power:g}x" if power else "tfc", 'text-anchor="middle"'))
    for model_index, (name, row) in enumerate(ratios.items()):
        top = _PLOT_TOP + model_index * model_pitch
        parts.append(_text(10, top + model_pitch / 2 + 4, name))
        for index, (peer, value) in enumerate(zip(peers, row, strict=True)):
            y = top + _MODEL_GAP / 2 + index * _BAR_PITCH
            if isinstance(value, float):
                left, right = sorted([x_of(0), x_of(math.log2(value))])
                parts.append(_box(left, y + 1, right - left, _BAR_PITCH - 2, _COLOURS[peer]))
                parts.append(_text(right + 5, y + 11, f"{value:.2f}x", 'font-size="11"'))
            else:
                parts.append(_text(x_of(0) + 5, y + 11, value, f'font-size="11" fill="{_COLOURS[peer]}"'))
    size = f'width="{_WIDTH}" height="{bottom + 28}" viewBox="0 0 {_WIDTH} {bottom + 28}"'
    style = f'font-family="sans-serif" font-size="13" fill="{_INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])
