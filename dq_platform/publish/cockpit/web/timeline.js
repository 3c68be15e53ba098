// A run's steps as bars on one time axis. It is a list, so that it can be read, searched and printed.

const TICK_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const isBottleneck = (step) => step.bottleneck_seconds !== null;

function timeline(run, steps) {
  if (!steps.length) return h("p.empty", "This file holds no step of this run.");
  const endOf = (step) => step.ended_at ?? (toneOf(step.status) === "busy" ? generatedAt : step.started_at);
  const timed = steps.filter((step) => step.started_at !== null);
  const start = Math.min(...timed.map((step) => step.started_at));
  const span = Math.max(...timed.map((step) => endOf(step) - start), 1000);
  const percent = (milliseconds) => `${(100 * milliseconds) / span}%`;

  const bar = (step) => {
    if (step.started_at === null) return null;
    const length = Math.max(endOf(step) - step.started_at, 0);
    const style = `left: ${percent(step.started_at - start)}; width: ${percent(length)}`;
    const waited = Math.min(ratio(1000 * step.queue_seconds, length), 1);
    return h(
      `div.bar.${toneOf(step.status)}`,
      { style },
      waited > 0 && h("div.queued", { style: `width: ${100 * waited}%` }),
    );
  };
  const seconds = ({ started_at: from, ended_at: to }) => (from === null || to === null ? null : (to - from) / 1000);
  const row = (step) =>
    h(
      isBottleneck(step) ? "li.step.bottleneck" : "li.step",
      h(
        "div.name",
        { style: `--depth: ${Math.min(step.depth, 10)}` },
        h("span", isBottleneck(step) && "★ ", asName(step.step_name)),
        h("span.muted", step.step_kind),
        step.status !== "Succeeded" && badge(step.status),
      ),
      h("div.track", bar(step)),
      h(
        "div.number",
        twoLines(asDuration(seconds(step)), step.queue_seconds >= 10 && `${asDuration(step.queue_seconds)} waiting`),
      ),
      step.error_message && h("p.error", step.error_message),
    );

  const tick = TICK_SECONDS.find((seconds) => span / seconds < 5000) ?? Math.ceil(span / 4 / DAY_MS) * 86_400;
  const marks = daysBetween(0, Math.floor(span / 1000 / tick)).map((index) => index * tick);
  const all = steps[0].steps_in_run;
  return [
    all > steps.length &&
      h(
        "p.notice",
        `This file holds ${asCount(steps.length)} of the run's ${asCount(all)} steps: the failed and the longest.`,
      ),
    h(
      "div.legend",
      h("span", h("i.bar"), "Working"),
      h("span", h("i.bar", h("div.queued")), "Queued or starting"),
      h("span", "★ Most time of its own"),
    ),
    h(
      "div.step.axis",
      { "aria-hidden": "true" },
      h("div.name"),
      h(
        "div.track",
        marks.map((seconds) => h("span", { style: `left: ${percent(seconds * 1000)}` }, asDuration(seconds))),
      ),
    ),
    h("ol.steps", { "aria-label": "Steps", style: `--tick: ${percent(tick * 1000)}` }, inTreeOrder(steps).map(row)),
  ];
}
