"""Seeded randomness, in the shapes that the simulation needs."""

from math import ceil, floor, sqrt
from random import Random

from dq_platform.demo.clock import SECOND


class Dice(Random):
    def guid(self) -> str:
        digits = self.randbytes(16).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"

    def databricks_id(self) -> str:
        return str(10**14 + self.getrandbits(49))

    def around(self, value: float, spread: float) -> float:
        """Bell-shaped noise with hard limits, so that chance alone never makes an outlier."""
        return value * (1 + spread * (self.random() - self.random()))

    def duration(self, seconds: float) -> int:
        return round(self.around(seconds, 0.2) * SECOND)

    def failures(self, rows: int, rate: float, run_number: int) -> int:
        """How many of the rows break a rule, with sampling noise.

        Every third run is above the rate and the next below it, so chance alone never makes three rises in a row.
        """
        if not rate:
            return 0
        expected = rows * rate
        noise = self.gauss(0, sqrt(expected))
        turns = ceil(expected + abs(noise)), floor(expected - abs(noise)), round(expected + noise)
        return max(0, turns[run_number % 3])
