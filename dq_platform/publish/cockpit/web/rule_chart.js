// A rule's failure rate against its threshold, with marks for breaches, stopped flows and new versions.

const pointName = ({ day }) => (day < content.dailySince ? `Week of ${asDay(day)}` : asDay(day));

function pointNotes({ worst_rate, over_threshold, failed_early }) {
  return [
    worst_rate !== null && `worst run ${asPercent(worst_rate)}`,
    over_threshold > 0 && `${counted(over_threshold, "result")} over the threshold`,
    failed_early > 0 && `stopped the flow ${counted(failed_early, "time")}`,
  ].filter(Boolean);
}

function describePoint(point) {
  const { rate, rows_failed, rows_tested, rule_version } = point;
  const rows = rate === null ? "" : ` (${asCount(rows_failed)} of ${asCount(rows_tested)} rows)`;
  return [`${pointName(point)}: ${asPercent(rate)}${rows}`, asVersion(rule_version), ...pointNotes(point)].join(" · ");
}

function ruleChart(points) {
  const worst = (point) => point.worst_rate ?? point.rate;
  const highest = Math.max(...points.map((point) => Math.max(point.rate, worst(point), point.threshold))) || 0.01;
  const breaches = points.filter((point) => point.over_threshold);
  const stops = points.filter((point) => point.failed_early);
  const changes = points.filter((point, index) => index && point.rule_version > points[index - 1].rule_version);
  const hasWeeks = points[0].day < content.dailySince;
  const hasWorst = points.some((point) => point.worst_rate !== null);
  const hasThreshold = points.some((point) => point.threshold !== null);

  const draw = (figure) => {
    const x = timesOf(points);
    const thresholds = valuesOf(points, (point) => point.threshold);
    figure.step({ x, y: thresholds, mode: "after", color: colour("warn"), line_width: 2, line_dash: [6, 4] });
    if (hasWorst)
      figure.scatter({ x, y: valuesOf(points, worst), marker: "dash", size: 9, color: colour("muted"), line_width: 2 });
    drawLine(figure, points, (point) => point.rate);
    figure.scatter({
      x: timesOf(breaches),
      y: valuesOf(breaches, worst),
      marker: "triangle",
      size: 12,
      color: colour("bad"),
    });
    // A stopped flow has no rate, so its mark sits above the data and not at 0.
    figure.scatter({
      x: timesOf(stops),
      y: stops.map(() => 1.05 * highest),
      marker: "x",
      size: 12,
      line_width: 3,
      color: colour("bad"),
    });
    for (const change of changes) markVersion(figure, change, highest);
  };
  const legend = [
    ["accent", "●", hasWeeks ? `Failure rate, by week before ${asDay(content.dailySince)}` : "Failure rate"],
    hasWorst && ["muted", "–", "Worst run"],
    hasThreshold && ["warn", "- -", "Threshold"],
    breaches.length > 0 && ["bad", "▲", "Over the threshold"],
    stops.length > 0 && ["bad", "✕", "Stopped the flow"],
    changes.length > 0 && ["text", "┊", "New version"],
  ].filter(Boolean);
  const [first, last] = [Math.min(points[0].day, content.lastDay - 6), content.lastDay];
  return [
    h(
      "div.legend",
      legend.map(([tint, sign, meaning]) => h("span", h("b", { style: `color: var(--${tint})` }, sign), meaning)),
    ),
    chart({
      label: "Failure rate",
      points,
      first,
      last,
      highest,
      ticks: FAILURE_RATE.ticks,
      height: 300,
      draw,
      describe: describePoint,
    }),
  ];
}

function markVersion(figure, { day, rule_version }, highest) {
  const [x, ink] = [day * DAY_MS, colour("text")];
  figure.add_layout(new Bokeh.Span({ location: x, dimension: "height", line_color: ink, line_dash: [2, 3] }));
  const look = { x_offset: 4, text_color: ink, text_font_size: "12px" };
  figure.add_layout(new Bokeh.Label({ x, y: 1.04 * highest, text: asVersion(Number(rule_version)), ...look }));
}
