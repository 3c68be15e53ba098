// Where one end-to-end run spent its time.

const runsView = {
  title: "Runs",
  question: "Where did a run spend its time?",
  filters: ["use_case", "status", "owner_name", "environment"],
  rows: () => rowsOf("runs"),

  render(unsorted) {
    const { run_days, runs: most } = content.bounds;
    const scope = notes(
      `This file holds the runs behind open problems, and each pipeline's latest, slowest and last failed runs of ${run_days} days: ${asCount(most)} at most. The table run_steps has them all.`,
    );
    if (!unsorted.length) return [empty("No run to show."), scope];
    const runs = [...unsorted].sort((one, other) => other.started_at - one.started_at);
    const current = runs.find((run) => run.run_key === chosen("run")) ?? runs[0];
    const list = picker({
      label: "Find a pipeline or run id",
      rows: runs,
      current,
      address: (run) => addressWith({ run: run.run_key }),
      words: (run) => [run.pipeline_name, run.root_run_id, asMoment(run.started_at)],
      render: (run) => [
        h("strong", asName(run.pipeline_name)),
        badge(run.status),
        h("span.muted", asMoment(run.started_at)),
        h(
          "span.muted.number",
          run.duration_seconds !== null && `${isSlow(run) ? "▲ " : ""}${asDuration(run.duration_seconds)}`,
        ),
      ],
    });
    return [h("div.with-picker", list, runDetails(current)), scope];
  },
};

function isSlow({ duration_seconds, usual_seconds }) {
  return ratio(duration_seconds, usual_seconds) >= 1.5;
}

function runDetails(run) {
  const steps = rowsOf("steps").filter((step) => step.root_key === run.run_key);
  const bottleneck = steps.find(isBottleneck);
  const share = bottleneck && ratio(bottleneck.bottleneck_seconds, run.duration_seconds);
  const summary = h(
    "div.card",
    h(
      "div.title",
      h("h3.large", { id: "detail", tabindex: -1 }, asName(run.pipeline_name)),
      badge(run.status),
      isSlow(run) && badge(`${(run.duration_seconds / run.usual_seconds).toFixed(1)} × its usual time`, "warn"),
      outsideLink(run.run_url, "Open the run"),
    ),
    h("p.muted", `${run.run_kind} · `, h("code", run.root_run_id)),
    facts([
      ["Started", asMoment(run.started_at)],
      ["Took", asDuration(run.duration_seconds)],
      ["Usually", asDuration(run.usual_seconds)],
      ["Rows copied", asCount(run.rows_copied)],
      ["Rows dropped", asCount(run.rows_dropped)],
      ["List cost", asCost(run.list_cost)],
      ["Use case", asName(run.use_case)],
    ]),
    bottleneck &&
      h(
        "p.verdict",
        "★ Most time went to ",
        h("strong", bottleneck.step_name),
        `: ${asDuration(bottleneck.bottleneck_seconds)} of its own`,
        share ? `, ${Math.round(100 * share)}% of the run.` : ".",
      ),
  );
  return h("section.stack", summary, h("div.card", timeline(run, steps)));
}
