// What is wrong now, and whose it is.

const nowView = {
  title: "Now",
  question: "What is wrong now, and whose is it?",
  filters: ["owner_name", "data_product", "severity", "environment"],
  rows: () => rowsOf("incidents"),
  alarms: () => content.tables.incidents.total || content.tables.sources_down.total,

  render(incidents) {
    const owners = [...groupBy(incidents, (incident) => incident.owner_name)];
    return [
      h(
        "dl.tiles",
        tile("Open incidents", incidents.length, "warn"),
        tile(
          "Critical or high",
          countOf(incidents, ({ severity }) => ["Critical", "High"].includes(severity)),
          "bad",
        ),
        tile("Past their SLA", countOf(incidents, isPastSla), "bad"),
        tile("Sources down", content.tables.sources_down.total, "bad"),
      ),
      leftOut("sources_down", "sources that are down"),
      rowsOf("sources_down").map(sourceNotice),
      leftOut("incidents", "open incidents, the most severe. The figures count only these"),
      incidents.length ? h("div.with-aside", incidentList(incidents), ownerList(owners)) : noIncident(),
      notes("Acknowledge, assign or resolve an incident with dq-platform incidents, or with the jobs in Dagster."),
    ];
  },
};

function isPastSla({ status, sla_due_at: due }) {
  return status === "Open" && due !== null && due < generatedAt;
}

function noIncident() {
  if (rowsOf("incidents").length) return empty("No open incident matches the filters.");
  return empty(content.latestActivity === null ? "No run has been loaded yet." : "No incident is open.");
}

/** No filter hides it, since it casts doubt on everyone's figures. */
function sourceNotice({ source, location: place, message, since }) {
  const headline = h("strong", `The source ${source} at ${place} has been down since ${asMoment(since)}.`);
  return h("div.notice.source", twoLines([headline, " What it has logged since is missing here."], message));
}

function incidentList(incidents) {
  const list = h("div.stack");
  return h("div", list, paged(list, incidents, incidentCard, 25));
}

function incidentCard(incident) {
  const { kind, severity, rule_id, root_key, snoozed_until, sla_due_at } = incident;
  const rule = rule_id && rowsOf("rules").find((one) => RULE_KEY.every((column) => one[column] === incident[column]));
  const hasRun = rowsOf("runs").some((run) => run.run_key === root_key);
  return h(
    `article.card.incident.${toneOf(severity)}`,
    h(
      "div.title",
      badge(severity),
      h("h3", content.findings[kind] ?? kind),
      incident.status === "Acknowledged" && badge("Acknowledged", "good"),
      isPastSla(incident) && badge("Past its SLA", "bad"),
      snoozed_until > generatedAt && badge(`Snoozed until ${asMoment(snoozed_until)}`),
      incident.is_noise && badge("Within noise"),
    ),
    h("p.muted", incident.subject),
    h("p.evidence", incident.evidence),
    facts([
      ["Owner", h("strong", nameOf("owner_name", incident.owner_name))],
      incident.data_product && ["Data product", incident.data_product],
      incident.use_case && ["Use case", incident.use_case],
      incident.environment && ["Environment", incident.environment],
      ["First seen", asAge(incident.first_detected_at)],
      ["Findings", asCount(incident.finding_count)],
      incident.status === "Open" && sla_due_at && ["Acknowledge by", asMoment(sla_due_at)],
      incident.upstream_failure && ["Failed first", incident.upstream_failure],
      incident.affected_datasets && ["Affects datasets", incident.affected_datasets],
      incident.affected_data_products && ["Affects products", incident.affected_data_products],
    ]),
    h(
      "div.links",
      rule && h("a", { href: freshAddress(ruleChoice(rule)) }, "Rule history"),
      hasRun && h("a", { href: freshAddress({ view: "runs", run: root_key }) }, "Run timeline"),
      outsideLink(incident.run_url, "Open the run"),
      h("code.muted", incident.incident_id),
    ),
  );
}

function ownerList(owners) {
  const list = h("div");
  // Incidents come most severe first, and so do their owners.
  const more = paged(list, owners, ([owner, incidents]) =>
    h(
      "a.entry",
      { href: addressWith({ owner_name: owner }) },
      h("span", twoLines(h("strong", nameOf("owner_name", owner)), counted(incidents.length, "incident"))),
      badge(incidents[0].severity),
    ),
  );
  return h("aside.card.owners", h("h3", "By owner"), list, more);
}
