"""Wrote project.tar.xz and rows.json, as `python -m dq_platform_tests.upgrades.v2.write_lake`.

Never run it again once format 2 is released: the two files stand for the lakes that users already have.
"""

from pathlib import Path

from dq_platform_tests.upgrades.v1.write_lake import main

if __name__ == "__main__":
    main(Path(__file__).parent)
