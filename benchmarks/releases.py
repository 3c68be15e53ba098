"""The same cycles with this checkout and with release 0.1.1, in turns."""

import subprocess
import sys
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.inputs import RECORDS_PER_DAY, USUAL_DAYS, Estate
from benchmarks.process import Measurement, measure
from benchmarks.report import Row

CHECKOUT, RELEASE_COMMIT = Path(__file__).parents[1], "9ad5171"
_COMMAND = "import sys; sys.path.insert(0, sys.argv.pop(1)); from dq_platform.cli import main; main()"


def beside_the_release(bench: Bench) -> Iterator[Row]:
    release = bench.folder / "release"
    release.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE_COMMIT], cwd=CHECKOUT, check=True, capture_output=True)
    subprocess.run(["tar", "-x"], cwd=release, input=archive.stdout, check=True)
    for code in (CHECKOUT, release):
        subprocess.run([sys.executable, "-m", "compileall", "-q", code / "dq_platform"], check=True)
    estates = {
        code: Estate.create(bench.folder / name, tuple(RECORDS_PER_DAY), seed=bench.seed, size=1, days=USUAL_DAYS)
        for code, name in ((CHECKOUT, "now"), (release, "then"))
    }

    def row(title: str, later: timedelta, repeat: int) -> Row:
        runs: dict[Path, list[Measurement]] = {code: [] for code in estates}
        for _ in range(repeat):
            for code, estate in estates.items():
                estate.advance(later)
                runs[code].append(measure(sys.executable, "-c", _COMMAND, code, "run", "--config", estate.settings))
        now, then = (sorted(found)[repeat // 2] for found in runs.values())
        return Row(title, now, f"0.1.1: {then.seconds:.1f} s; {now.seconds / then.seconds:.2f}x its time")

    yield row(f"First load of {USUAL_DAYS} days", timedelta(), 1)
    yield row("One more hour", timedelta(hours=1), bench.repeat)
    yield row("Nothing new", timedelta(), bench.repeat)
