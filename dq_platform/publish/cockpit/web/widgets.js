// The parts that views share.

const SIGNS = { good: "✓", warn: "▲", bad: "✕", busy: "▶", plain: "○" };
const TONES = new Map([
  ...["Succeeded", "Passed"].map((word) => [word, "good"]),
  ...["Failed", "Failed Early", "Error", "Critical"].map((word) => [word, "bad"]),
  ...["High", "Cancelled"].map((word) => [word, "warn"]),
  ...["Running", "Queued"].map((word) => [word, "busy"]),
]);

const toneOf = (word) => TONES.get(word) ?? "plain";

/** A word and a sign, so that colour is never the only signal. */
function badge(word, tone = toneOf(word)) {
  return h(`span.badge.${tone}`, h("span", { "aria-hidden": "true" }, SIGNS[tone]), word ?? "Unknown");
}

/** `tone` marks a figure that calls for attention, unless it is 0. */
function tile(label, figure, tone) {
  return h(tone && figure > 0 ? `div.tile.alarming.${tone}` : "div.tile", h("dt", label), h("dd", asCount(figure)));
}

function facts(entries) {
  return h(
    "dl.facts",
    entries.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

const twoLines = (first, second) => [h("div", first), second && h("div.muted", second)];
const ageAndMoment = (moment) => twoLines(asAge(moment), moment !== null && asMoment(moment));
const empty = (text) => h("p.card.empty", text);
const notes = (...texts) =>
  h(
    "footer",
    texts.filter(Boolean).map((text) => h("p", text)),
  );

/** Says so if the file holds only a table's first rows. */
function leftOut(name, which) {
  const { length, total: all } = content.tables[name];
  return all > length && h("p.notice", `This file holds ${asCount(length)} of ${asCount(all)} ${which}.`);
}

/** Fills `holder` a page at a time, and returns the button for the next page. */
function paged(holder, rows, render, pageSize = 50) {
  const button = h("button.more", { type: "button" });
  const showMore = () => {
    const shown = holder.children.length;
    holder.append(...rows.slice(shown, shown + pageSize).map(render));
    button.hidden = holder.children.length === rows.length;
    button.textContent = `Show more (${asCount(rows.length - holder.children.length)} left)`;
    return holder.children[shown];
  };
  button.addEventListener("click", () => {
    const firstNew = showMore();
    firstNew.tabIndex = -1;
    firstNew.focus();
  });
  showMore();
  return button;
}

/** Each column is [heading, row => content, isNumber]. */
function table(label, columns, rows) {
  const cell = (tag, isNumber) => (isNumber ? `${tag}.number` : tag);
  const body = h("tbody");
  const more = paged(body, rows, (row) =>
    h(
      "tr",
      columns.map(([heading, of, isNumber]) => h(cell("td", isNumber), { "data-label": heading }, h("div", of(row)))),
    ),
  );
  const head = h(
    "tr",
    columns.map(([heading, , isNumber]) => h(cell("th", isNumber), { scope: "col" }, heading)),
  );
  return h("div.table", h("table", { "aria-label": label }, h("thead", head), body), more);
}
