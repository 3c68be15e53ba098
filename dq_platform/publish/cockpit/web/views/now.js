// What is wrong now, and whose it is.

const nowView = {
  title: "Now",
  question: "What is wrong now, and whose is it?",
  filters: ["owner_name", "data_product", "severity", "environment"],
  rows: problems,
  alarms: () => rowsOf("incidents")[0]?.open_problems || content.tables.sources_down.total,

  render(matching) {
    const wanted = chosen("incident");
    const real = matching.filter((problem) => !problem.is_noise);
    const listed = wanted === undefined ? matching : matching.filter((problem) => isAbout(problem, wanted));
    const owners = [...groupBy(real, (problem) => problem.owner_name)];
    const showAll = h("a", { href: addressWith({ incident: undefined }) }, "Show all problems");
    return [
      h(
        "dl.tiles",
        tile("Open problems", real.length, "warn"),
        tile(
          "Critical or high",
          countOf(real, ({ severity }) => ["Critical", "High"].includes(severity)),
          "bad",
        ),
        tile("Past their SLA", countOf(real, isPastSla), "bad"),
        tile("Sources down", content.tables.sources_down.total, "bad"),
      ),
      leftOut("sources_down", "sources that are down"),
      rowsOf("sources_down").map(sourceNotice),
      leftOut("incidents", "open incidents, the most severe leaders first. The figures and filters know only these"),
      wanted !== undefined && h("p.notice", `Only the problem of ${wanted} is listed. `, showAll),
      listed.length ? h("div.with-aside", incidentList(listed), owners.length > 0 && ownerList(owners)) : noIncident(),
      notes(
        "A problem is a leading incident with its consequences. A filter also finds the problems that reach an owner or data product from elsewhere.",
        "Acknowledge, assign or resolve its leader with dq-platform incidents, or with the jobs in Dagster.",
      ),
    ];
  },
};

const isLeader = (incident) => incident.problem_id === incident.incident_id;
const hasSla = (incident) => isLeader(incident) && incident.status === "Open" && incident.sla_due_at !== null;
const isPastSla = (incident) => hasSla(incident) && incident.sla_due_at < generatedAt;
const titleOf = ({ kind }) => content.findings[kind] ?? kind;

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
  const { severity, rule_id, root_key, snoozed_until, sla_due_at } = incident;
  const rule = rule_id && rowsOf("rules").find((one) => RULE_KEY.every((column) => one[column] === incident[column]));
  const hasRun = rowsOf("runs").some((run) => run.run_key === root_key);
  return h(
    `article.card.incident.${toneOf(severity)}`,
    h(
      "div.title",
      badge(severity),
      h("h3", titleOf(incident)),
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
      hasSla(incident) && ["Acknowledge by", asMoment(sla_due_at)],
      !isLeader(incident) && ["Caused by", `${incident.problem_id}, which is no longer open`],
      incident.upstream_failure && ["Failed first", incident.upstream_failure],
      incident.affected_datasets && ["Affects datasets", incident.affected_datasets],
      incident.affected_data_products && ["Affects products", incident.affected_data_products],
    ]),
    incident.consequence_count > 0 && consequenceList(incident),
    h(
      "div.links",
      rule && h("a", { href: freshAddress(ruleChoice(rule)) }, "Rule history"),
      hasRun && h("a", { href: freshAddress({ view: "runs", run: root_key }) }, "Run timeline"),
      outsideLink(incident.run_url, "Open the run"),
      h("code.muted", incident.incident_id),
    ),
  );
}

function consequenceList({ consequences, consequence_count, owner_name, problem_id }) {
  const list = h("ul");
  const item = (one) =>
    h(
      "li",
      h("div.title", h("strong", titleOf(one)), one.subject, h("code.muted", one.incident_id)),
      h("p.muted", one.evidence),
      one.owner_name !== owner_name && h("p.muted", `Owner: ${nameOf("owner_name", one.owner_name)}`),
    );
  const missing = consequence_count - consequences.length;
  const isWanted = consequences.some((one) => one.incident_id === chosen("incident"));
  return h(
    "details.consequences",
    { open: isWanted && "" },
    h("summary", counted(consequence_count, "consequence")),
    list,
    paged(list, consequences, item, 20),
    missing > 0 && h("p.muted", `This file leaves out ${asCount(missing)}. In dq_incidents, their caused_by is ${problem_id}.`),
  );
}

function ownerList(owners) {
  const list = h("div");
  // Incidents come most severe first, and so do their owners.
  const more = paged(list, owners, ([owner, incidents]) =>
    h(
      "a.entry",
      { href: addressWith({ owner_name: owner, incident: undefined }) },
      h("span", twoLines(h("strong", nameOf("owner_name", owner)), counted(incidents.length, "problem"))),
      badge(incidents[0].severity),
    ),
  );
  return h("aside.card.owners", h("h3", "By owner"), list, more);
}
