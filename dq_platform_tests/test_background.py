import threading
from contextlib import closing, nullcontext
from itertools import count

import pytest

from dq_platform.background import ahead, as_they_finish


def test_items_come_in_order_and_an_error_comes_after_them():
    def failing():
        yield from (1, None, 3)
        raise ValueError("broken")

    seen = []
    with pytest.raises(ValueError, match="broken"):
        seen.extend(ahead(failing(), by=2))

    assert seen == [1, None, 3]


def test_no_more_is_made_than_was_asked_for_and_the_lead():
    numbers = count()

    with closing(ahead(numbers, by=2)) as items:
        assert next(items) == 0

    assert next(numbers) <= 4


def test_tasks_overlap_and_each_waits_for_those_that_it_comes_after():
    both_running = threading.Barrier(2, timeout=10)

    def work(task):
        if task in ("left", "right"):
            both_running.wait()
        return task

    after = {"last": ["left", "right"], "left": ["first"], "right": ["first"], "first": []}
    first, *middle, last = as_they_finish(work, after, at_once=2, cancelling=nullcontext)

    assert (first, sorted(middle), last) == ("first", ["left", "right"], "last")


def test_an_error_cancels_the_tasks_under_way_and_starts_no_more():
    started, ended, is_running, is_cancelled = [], [], threading.Event(), threading.Event()

    def work(task):
        started.append(task)
        if task == "broken":
            is_running.wait(10)
            raise ValueError("broken")
        is_running.set()
        ended.append(is_cancelled.wait(10))

    after = {"slow": [], "broken": [], "after slow": ["slow"], "after broken": ["broken"]}
    with pytest.raises(ValueError, match="broken"):
        list(as_they_finish(work, after, at_once=2, cancelling=lambda: nullcontext(is_cancelled.set())))

    assert (sorted(started), ended) == (["broken", "slow"], [True])


def test_the_task_that_holds_up_the_longest_chain_goes_first():
    after = {"aside": [], "first": [], "second": ["first"], "third": ["second"]}

    assert [*as_they_finish(str, after, at_once=1, cancelling=nullcontext)][:2] == ["first", "second"]
