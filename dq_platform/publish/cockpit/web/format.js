// Values as text. Each formatter says "unknown" for null.

const UNKNOWN = "unknown";
const known = (format) => (value) => (value === null || value === undefined ? UNKNOWN : format(value));
const numberFormat = (options) => known(new Intl.NumberFormat("en", options).format);

const asCount = numberFormat({ maximumFractionDigits: 0 });
const asShortCount = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
const asPercent = numberFormat({ style: "percent", maximumSignificantDigits: 3 });
const asAmount = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const asCost = known((cost) => `${cost > 0 && cost < 0.005 ? "< 0.01" : asAmount(cost)} ${content.currency}`);
const asName = known(String);
const counted = (count, noun) => `${asCount(count)} ${noun}${count === 1 ? "" : "s"}`;

const asDuration = known((exact) => {
  const units = [
    ["d", 86_400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ];
  const seconds = Math.round(exact);
  const index = units.findIndex(([, size]) => seconds >= size);
  if (index < 0) return exact > 0 ? "< 1 s" : "0 s";
  const [[unit, size], next] = units.slice(index);
  const rest = next && Math.floor((seconds % size) / next[1]);
  return `${Math.floor(seconds / size)} ${unit}${rest ? ` ${rest} ${next[0]}` : ""}`;
});

/** Counted from when the page was made, so that it says the same whenever it is opened. */
const asAge = known((moment) => {
  const minutes = Math.floor(Math.abs(generatedAt - moment) / 60_000);
  const span = minutes ? asDuration(minutes * 60) : "< 1 min";
  return moment <= generatedAt ? `${span} ago` : `in ${span}`;
});

const timeZone = (() => {
  try {
    new Intl.DateTimeFormat("en", { timeZone: content.timeZone });
    return content.timeZone;
  } catch {
    return "UTC";
  }
})();

const DATE_PARTS = { day: "numeric", month: "short", year: "numeric" };
const momentFormat = new Intl.DateTimeFormat("en-GB", { ...DATE_PARTS, hour: "2-digit", minute: "2-digit", timeZone });
const dayFormat = new Intl.DateTimeFormat("en-GB", { ...DATE_PARTS, timeZone: "UTC" });
const asMoment = known(momentFormat.format);
const asDay = known((day) => dayFormat.format(day * DAY_MS));
