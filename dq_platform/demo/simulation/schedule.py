"""Which loads a use case runs in a period, and how large they are."""

from collections.abc import Iterator
from math import cos, tau

from dq_platform.demo.clock import DAY, HOUR, MINUTE, to_datetime
from dq_platform.demo.dice import Dice
from dq_platform.demo.estate import UseCase
from dq_platform.demo.scenario import Scenario
from dq_platform.demo.simulation.data_factory import run_load
from dq_platform.demo.simulation.load import Load

DAILY_GROWTH = 1.0005
BUSIEST_TIME_OF_DAY = 15 * HOUR


def simulate_loads(scenario: Scenario, use_case: UseCase, after: int, until: int) -> Iterator[Load]:
    """Each load has dice of its own, so it comes out the same whenever it is simulated."""
    schedule = use_case.schedule
    went_live = scenario.created_at - round(scenario.days * DAY * use_case.share_of_history)
    run_zero = schedule.last_run_number(scenario.created_at - HOUR)
    for number in range(schedule.last_run_number(max(after, went_live)) + 1, schedule.last_run_number(until) + 1):
        scheduled_at = schedule.time_of(number)
        twist = use_case.twist(number - run_zero)
        dice = Dice(f"{scenario.seed}/{use_case.key}/{number}")
        growth = DAILY_GROWTH ** ((scheduled_at - scenario.created_at) / DAY)
        volume = dice.around(_seasonality(use_case, scheduled_at) * growth * twist.volume, 0.06)
        rows = {table: round(dice.around(usual * volume, 0.03)) for table, usual in use_case.tables.items()}
        if twist.missing_table:
            del rows[twist.missing_table]
        if twist.empty_table:
            rows[twist.empty_table] = 0
        load = Load(use_case, number, scheduled_at, twist, dice, rows)
        run_load(load)
        yield load


def _seasonality(use_case: UseCase, instant: int) -> float:
    weekly = use_case.weekly_pattern[to_datetime(instant).weekday()]
    if use_case.schedule.every_minutes * MINUTE >= DAY:
        return weekly
    return weekly * (1 + 0.6 * cos(tau * (instant % DAY - BUSIEST_TIME_OF_DAY) / DAY))
