// Charts over days, drawn by BokehJS. It gets numbers only: it would read `$$…$$` in a label as TeX.

let drawnCharts = [];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const timesOf = (points) => points.map((point) => point.day * DAY_MS);
// A line breaks at NaN, so an unknown day is a gap and not a 0.
const valuesOf = (points, of) => points.map((point) => of(point) ?? NaN);

function removeCharts() {
  for (const drawn of drawnCharts) drawn.then((view) => view?.remove());
  drawnCharts = [];
}

/** `draw` adds glyphs to the figure. The pointer and the arrow keys pick a point, which `describe` puts in words. */
function chart({ label, points, first, last, highest, ticks, height, draw, describe }) {
  const figure = blankFigure({ first, last, highest, ticks, height });
  draw(figure);
  const cursor = new Bokeh.Span({ dimension: "height", line_color: colour("muted"), visible: false });
  figure.add_layout(cursor);

  let [picked, view] = [points.length - 1, null];
  const readout = h("p.readout", { "aria-live": "polite" }, describe(points[picked]));
  const pick = (index) => {
    picked = Math.min(Math.max(index, 0), points.length - 1);
    cursor.setv({ location: points[picked].day * DAY_MS, visible: true });
    fill(readout, describe(points[picked]));
  };
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    pick(picked + step);
  };
  const onpointermove = (event) => {
    if (!view) return;
    const day = view.frame.x_scale.invert(event.clientX - plot.getBoundingClientRect().left) / DAY_MS;
    const distances = points.map((point) => Math.abs(point.day - day));
    pick(distances.indexOf(Math.min(...distances)));
  };
  const name = `${label}. The left and right arrow keys read out its values.`;
  const attributes = { tabindex: 0, role: "application", "aria-label": name, "aria-busy": true };
  const plot = h("div.plot", { ...attributes, style: `height: ${height}px`, onkeydown, onpointermove });

  // Bokeh measures its element, so it draws once the rest of the view is on the screen.
  const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  drawnCharts.push(
    painted.then(async () => {
      if (plot.isConnected) view = await Bokeh.Plotting.show(figure, plot);
      plot.removeAttribute("aria-busy");
      return view;
    }),
  );
  return h("div.chart", plot, readout);
}

function blankFigure({ first, last, highest, ticks, height }) {
  const margin = Math.max(0.6, (last - first) / 80);
  const top = highest || 1;
  const figure = Bokeh.Plotting.figure({
    height,
    sizing_mode: "stretch_width",
    tools: [],
    toolbar_location: null,
    x_axis_type: "datetime",
    x_range: [(first - margin) * DAY_MS, (last + margin) * DAY_MS],
    y_range: [-0.04 * top, 1.12 * top],
    min_border_left: 48,
    min_border_right: 16,
    background_fill_color: null,
    border_fill_color: null,
    outline_line_color: null,
  });
  for (const axis of [...figure.xaxes, ...figure.yaxes]) {
    axis.setv({ axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null });
    axis.setv({ major_label_text_color: colour("muted"), major_label_text_font_size: "12px" });
  }
  const [[xAxis], [yAxis]] = [figure.xaxes, figure.yaxes];
  xAxis.formatter = new Bokeh.DatetimeTickFormatter({ days: "%e %b", months: "%e %b" });
  xAxis.ticker = new Bokeh.FixedTicker({ ticks: evenDays(first, last).map((day) => day * DAY_MS) });
  yAxis.formatter = new Bokeh.NumeralTickFormatter({ format: ticks.format });
  yAxis.ticker = new Bokeh.BasicTicker({ desired_num_ticks: 4, min_interval: ticks.step ?? 0 });
  figure.xgrid.grid_line_color = null;
  figure.ygrid.grid_line_color = colour("line");
  figure.ygrid.ticker = yAxis.ticker;
  return figure;
}

function evenDays(first, last) {
  const step = [1, 2, 7, 14, 21].find((days) => (last - first) / days < 5) ?? 70;
  return daysBetween(first, last).filter((day) => (last - day) % step === 0);
}

function drawLine(figure, points, of, options = {}) {
  const place = { x: timesOf(points), y: valuesOf(points, of), color: colour("accent") };
  figure.line({ ...place, line_width: 2, ...options });
  // A day between two gaps has no line.
  figure.scatter({ ...place, size: points.length > 100 ? 2 : 5 });
}

function drawBars(figure, points, of) {
  const shown = points.filter((point) => of(point) !== null);
  // The last day may not be over.
  const alphas = shown.map(({ day }) => (day === content.lastDay ? 0.35 : 0.85));
  const look = { width: 0.7 * DAY_MS, fill_color: colour("accent"), fill_alpha: alphas, line_color: null };
  figure.vbar({ x: timesOf(shown), top: valuesOf(shown, of), ...look });
}

function sparkline(values) {
  const top = Math.max(...values) || 1;
  const moves = values.map((value, index) => {
    if (value === null) return "";
    const point = `${(100 * index) / Math.max(values.length - 1, 1)} ${22 - (20 * value) / top}`;
    return (values[index - 1] ?? null) === null ? `M${point} h0` : `L${point}`;
  });
  const attributes = { viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" };
  return h("svg.sparkline", attributes, h("path", { d: moves.join(" ") }));
}
