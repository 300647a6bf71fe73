"""Collects figures, prints them as they come, and draws those that have a rival."""

import math
import statistics
import time
from html import escape


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


class Report:
    def __init__(self):
        self.ratios = []

    def figure(self, what, values, unit):
        values = values if isinstance(values, list) else [values]
        middle, spread = statistics.median(values), f" ({min(values):,.4g} to {max(values):,.4g})"
        number = f"{middle:,.0f}" if middle >= 100 else f"{middle:.3g}"
        print(f"{what}: {number} {unit}{spread if len(values) > 1 else ''}", flush=True)

    def ratio(self, what, above, below, chart=False):
        """Of each round's own pair, since a shared machine's speed drifts."""
        ratios = [a / b for a, b in zip(above, below, strict=True)]
        self.figure("  " + what, ratios, "x")
        if chart:
            self.ratios.append((what, statistics.median(ratios)))

    def svg(self):
        def x(ratio):
            return 400 + 170 * math.log10(ratio)

        height = 30 * len(self.ratios) + 36
        parts = [f'<rect width="760" height="{height}" fill="#fff"/>']
        for tick in (1, 3, 10, 30, 100):
            parts.append(f'<path d="M{x(tick):.0f} 6V{height - 24}" stroke="#dfe2e8"/>')
            parts.append(f'<text x="{x(tick):.0f}" y="{height - 8}" text-anchor="middle" fill="#5d6678">{tick}x</text>')
        for row, (what, ratio) in enumerate(self.ratios):
            y = 30 * row + 22
            parts.append(f'<text x="330" y="{y + 4}" text-anchor="end">{escape(what)}</text>')
            parts.append(f'<path d="M{x(1):.0f} {y}H{x(ratio):.0f}" stroke="#2458d3" stroke-width="18"/>')
            parts.append(f'<text x="{max(x(ratio), x(1)) + 6:.0f}" y="{y + 4}">{ratio:.1f}x</text>')
        font = 'font-family="sans-serif" font-size="13"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" {font}>'
        return "\n".join([head, *parts, "</svg>\n"])
