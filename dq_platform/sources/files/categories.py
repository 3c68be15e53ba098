"""Counts the records whose category is not known. They are not rejected: other services may share a log folder."""

from collections import Counter

# How sql/raw/raw_adf_events.sql begins the problem of such a record. The category follows.
UNKNOWN_CATEGORY = "its category is not known: "
MOST_CATEGORIES_NAMED = 8

Counts = dict[str, int]


def added(*tallies: Counts) -> Counts:
    """The sums of the commonest categories, and of all others together."""
    total = Counter[str]()
    for tally in tallies:
        total.update(tally)
    others = total.pop("others", 0)
    named = dict(total.most_common(MOST_CATEGORIES_NAMED))
    others += total.total() - sum(named.values())
    return named | {"others": others} if others else named


def note_on(counts: Counts, location: str) -> str:
    named = ", ".join(f"{category} ({count:,})" for category, count in counts.items())
    return f"{location} has records of a category that is not known, which are left out: {named}."
