"""Simulated nightly loads. A site copies four tables in a ForEach, and then a job fills three datasets in a row."""

import random

from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR
from dq_platform_tests.support.lakeflow import Update, rule, violation

TABLES, LAYERS = "abcd", ("bronze", "silver", "gold")


class Site:
    def __init__(self, name, seed=0, factory="prod"):
        self.name, self.factory, self.dice = name, factory, random.Random(f"{seed}{name}{factory}")
        self.start = self.dice.randrange(HOUR, 5 * HOUR)
        self.sizes = {table: self.dice.choice([4_000, 60_000, 900_000]) for table in TABLES}
        self.place = f"{name}_{factory}"

    def table(self, letter):
        return f"{self.name}.{letter}"

    def dataset(self, layer):
        return f"{self.factory}.{self.name}.{layer}"

    def rules(self, **more):
        mine = {"dataset": f"{self.name}.silver", "data_product": self.name} | more
        return [rule(f"{self.name}-{name}", name, threshold="2%", **mine) for name in ("keyed", "mailed", "priced")]

    def night(
        self, day, *, errors=None, shares=None, lookup=None, task=None, crashes=None, stops=False, warned=0.004,
        dropped=0, retried="", hangs=False, at=0,
    ):  # fmt: skip
        """`errors` and `shares` are by table or layer. A table whose share is None is left out."""
        errors, shares = errors or {}, shares or {}
        run, start = f"{self.place}-{day}-{at}", day * DAY + self.start + self.dice.randrange(4) + at
        here = {"factory": self.factory}

        def whole(status, *steps):
            end = start + (40 if steps[1:] else 12)
            return [adf.pipeline(run, status, name=f"pl_{self.name}", start=start, end=end, **here), steps]

        if lookup or hangs:
            step = adf.activity(
                run, run, "Failed" if lookup else "InProgress", kind="Lookup", error=lookup or "", start=start, **here
            )
            return whole("Failed" if lookup else "InProgress", step)
        copies = []
        for letter in (letter for letter in TABLES if shares.get(letter, 1) is not None):
            mine = {"UserProperties": {"table": self.table(letter)}, **here}
            rows = round(self.sizes[letter] * self.dice.uniform(0.95, 1.05) * shares.get(letter, 1))
            if error := errors.get(letter, "The request timed out" * (letter in retried)):
                copies.append(
                    adf.activity(run + letter, run, "Failed", error=error, start=start, end=start + 2, **mine)
                )
            if letter not in errors:
                copies.append(adf.copy(run + letter, run, rows, start=start + 3, retry=int(letter in retried), **mine))
        if errors:
            return whole("Failed", copies)

        job, job_run = str(number_of(self.place)), str(number_of(run))
        has_failed = bool(task or crashes or stops)
        state, status = ("FAILED", "Failed") if has_failed else ("SUCCEEDED", "Succeeded")
        times = {"start": start + 13, "end": start + 35}
        page = {"kind": "DatabricksNotebook", "output": {"runPageUrl": adf.run_page(job_run, job)}, **here}
        call = adf.activity(
            f"{run}n", run, status, error="The job failed" * has_failed, start=start + 12, end=start + 38, **page
        )
        above = [
            system.job_run(job_run, state, job_id=job, **times),
            system.task_run(f"{job_run}1", job_run, state, job_id=job, **times),
        ]
        if task:
            return whole(status, copies, call, above)
        update = Update(run, at=start + 15, pipeline=self.place)
        for before, layer in zip((None, *LAYERS), LAYERS, strict=False):
            actions = {"keyed": "FAIL", "mailed": "ALLOW", "priced": "DROP"} if layer == "silver" else {}
            update.define(actions, self.dataset(layer), inputs=[self.dataset(before)] if before else [])
        rows, is_broken = 50_000 * self.dice.uniform(0.95, 1.05), False
        for layer in LAYERS:
            flow, rows = self.dataset(layer), round(rows * shares.get(layer, 1))
            if is_broken:
                update.status("SKIPPED", flow)
            elif layer == crashes or (stops and layer == "silver"):
                update.status(
                    "FAILED", flow, error=violation("keyed", flow) if stops else "The driver ran out of memory"
                )
                is_broken = True
            else:
                failed = (
                    {"keyed": 0, "mailed": round(rows * warned), "priced": round(rows * dropped)}
                    if layer == "silver"
                    else {}
                )
                counts, lost = {name: (rows - count, count) for name, count in failed.items()}, failed.get("priced", 0)
                update.batch(counts, flow, output=rows - lost, dropped=lost).status("COMPLETED", flow)
        ending = "FAILED" if has_failed else "COMPLETED"
        logged = system.update(run, ending, start=start + 15, end=start + 30, task=f"{job_run}1") | {
            "pipeline_id": self.place
        }
        return whole(status, copies, call, above, logged, update.end(ending))


def number_of(text):
    return random.Random(text).randrange(10**12)
