// One rule's history on one dataset, with its threshold and versions.

const RULE_KEY = ["rule_id", "dataset_name", "environment"];

const rulesView = {
  title: "Rules",
  question: "What is a rule's history?",
  filters: ["data_product", "owner_name", "environment"],
  rows: () => rowsOf("rules"),
  controls: periodSelect,

  render(rules) {
    if (!rules.length) return empty("No rule has a result to show.");
    const current = rules.find((rule) => ruleName(rule) === chosen("rule")) ?? rules[0];
    const list = picker({
      label: "Find a rule or dataset",
      rows: rules,
      current,
      address: (rule) => addressWith(ruleChoice(rule)),
      words: (rule) => [rule.rule_id, rule.expectation_name, rule.dataset_name],
      render: (rule) => [
        h("strong", rule.rule_id),
        ruleBadge(rule),
        h(
          "span.muted.whole-line",
          twoLines(rule.expectation_name, [rule.dataset_name, rule.environment].filter(Boolean).join(" · ")),
        ),
      ],
    });
    return [
      leftOut("rules", "rules and datasets, those in trouble first"),
      cutHistory("rule_days"),
      h("div.with-picker", list, ruleDetails(current)),
      notes(
        `A point sums a day's results. Rules without a result in the last ${content.bounds.history_days} days are left out.`,
        rowsOf("rule_days").at(-1)?.day < content.dailySince &&
          `Before ${asDay(content.dailySince)} a point sums a week, to keep this file small.`,
      ),
    ];
  },
};

const ruleName = (rule) => RULE_KEY.map((column) => rule[column] ?? "").join("|");
const ruleChoice = (rule) => ({ view: "rules", rule: ruleName(rule) });
const asThreshold = (threshold) => (threshold === null ? "none" : asPercent(threshold));
const asVersion = (version) => (version === null ? "unregistered" : `v${version}`);

function ruleBadge({ is_over, is_tolerated, test_status }) {
  if (is_over) return badge("Over threshold", "bad");
  return is_tolerated ? badge("Within threshold", "good") : badge(test_status);
}

function ruleDetails(rule) {
  const points = rulePoints(rule);
  const summary = h(
    "div.card",
    h(
      "div.title",
      h("h3.large", { id: "detail", tabindex: -1 }, `${rule.rule_id} · ${rule.expectation_name}`),
      ruleBadge(rule),
    ),
    h("p.muted", rule.dataset_name),
    facts([
      ["Latest rate", asPercent(rule.failure_rate)],
      ["Threshold", asThreshold(rule.threshold)],
      ["Tested", asAge(rule.executed_at)],
      ["Action", asName(rule.expectation_action)],
      ["Severity", asName(rule.severity)],
      ["Data product", asName(rule.data_product)],
      ["Owner", asName(rule.owner_name)],
    ]),
    points.length ? ruleChart(points) : h("p.empty", "No result in this period."),
  );
  return h("section.stack", summary, versionTable(rule), points.length > 0 && resultTable(points));
}

function rulePoints(rule) {
  const first = content.lastDay - periodDays() + 1;
  const endOf = ({ day }) => (day < content.dailySince ? day + 6 : day);
  return rowsOf("rule_days")
    .filter((point) => RULE_KEY.every((column) => point[column] === rule[column]) && endOf(point) >= first)
    .map((point) => ({ ...point, rate: ratio(point.rows_failed, point.rows_tested) }))
    .sort((one, other) => one.day - other.day || one.rule_version - other.rule_version);
}

function versionTable({ rule_id, dataset_name }) {
  const dotted = (name) => `.${name ?? ""}`.toLowerCase();
  const applies = ({ dataset }) => dataset === null || dotted(dataset_name).endsWith(dotted(dataset));
  const versions = rowsOf("rule_versions").filter((version) => version.rule_id === rule_id && applies(version));
  const columns = [
    ["Version", (version) => twoLines(asVersion(version.rule_version), version.pipeline)],
    ["From", ({ valid_from }) => (valid_from === null ? "the start" : asMoment(valid_from))],
    ["Until", ({ valid_to }) => (valid_to === null ? "further notice" : asMoment(valid_to))],
    ["Threshold", ({ threshold }) => asThreshold(threshold)],
    ["Action", ({ expectation_action }) => asName(expectation_action)],
    ["A good row meets", ({ predicate }) => h("code", asName(predicate))],
  ];
  const listed = versions.length
    ? table("Versions", columns, versions)
    : h("p.muted", "This file holds no version of it from the registry.");
  return h("div.card", h("h3", "Versions"), leftOut("rule_versions", "rule versions, the latest"), listed);
}

function resultTable(points) {
  const columns = [
    ["When", pointName],
    ["Version", (point) => asVersion(point.rule_version)],
    ["Results", (point) => asCount(point.results), true],
    ["Rows tested", (point) => asCount(point.rows_tested), true],
    ["Rows failed", (point) => asCount(point.rows_failed), true],
    ["Failure rate", (point) => asPercent(point.rate), true],
    ["Notes", (point) => pointNotes(point).join(", ")],
  ];
  return h("details.card", h("summary", "The chart as a table"), table("Results", columns, [...points].reverse()));
}
