"""usage: run.py [--quick] [--chart FILE] [--events FILE] [PART...]    The figures of docs/performance.md."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from against_peers import disk, ingest, past
from at_ceiling import ceiling, gpus, shapes
from bench import QUICK, Bench, Plan
from odd_shapes import history, idle, remarks
from over_months import console, simulate, usage
from under_load import feed, kafka, senders, serving, watch
from volcano_rate import volcano

PARTS = {
    part.__name__: part
    for group in (
        (ingest, disk, past),
        (serving, feed, senders, watch, kafka, volcano),
        (ceiling, shapes, gpus),
        (history, idle, remarks),
        (usage, simulate, console),
    )
    for part in group
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this SVG file")
    parser.add_argument("--events", type=Path, help="a file of events for the part simulate to play")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        bench = Bench(Path(folder), replace(QUICK if options.quick else Plan(), events=options.events))
        for part in options.parts or PARTS:
            PARTS[part](bench)
    if options.chart:
        options.chart.write_text(bench.report.svg())


if __name__ == "__main__":
    main()
