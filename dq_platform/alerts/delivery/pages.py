"""The pages that each route holds open. One page stands for one incident, or for all those of a bulk message."""

from collections import defaultdict
from collections.abc import Mapping

from dq_platform.alerts.delivery.notices import Notice, Told


class Pages:
    def __init__(self, told: Told, bulk_ids: Mapping[tuple[str, str], str]) -> None:
        closed_in: dict[tuple[str, str], int] = defaultdict(int)
        sent = [(*key.split("/"), key, route) for key, routes in told.items() for route in routes]
        for incident_id, round_, event, _, route in sent:
            if event == "closed":
                closed_in[incident_id, route] = max(closed_in[incident_id, route], int(round_))
        # For each route and page, the incidents that keep it open.
        self._open: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for incident_id, round_, event, key, route in sent:
            is_page = event.partition("@")[0] in ("opened", "escalated", "reminder")
            if is_page and int(round_) > closed_in[incident_id, route]:
                self._open[route][bulk_ids.get((key, route), incident_id)].add(incident_id)

    def end(self, closings: list[Notice]) -> list[str]:
        """Returns the pages that these closings, which are all for one route, leave with no open incident."""
        pages, closed = self._open[closings[0].route], {notice.incident.incident_id for notice in closings}
        ended = sorted(page for page, incident_ids in pages.items() if incident_ids and incident_ids <= closed)
        for incident_ids in pages.values():
            incident_ids -= closed
        return ended
