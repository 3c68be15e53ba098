// The embedded data, and arithmetic in which unknown (null) never turns into 0.

const content = JSON.parse(document.getElementById("content").textContent);
const times = document.querySelector("meta[name=generated]");
const generatedAt = Date.parse(times.content);
// When the tables were last judged, and until when that holds. Both are null before the first full cycle.
const [checkedAt, validUntil] = [times.dataset.checkedAt, times.dataset.validUntil].map((at) => Date.parse(at) || null);
const DAY_MS = 86_400_000;
const decodedTables = new Map();

function rowsOf(name) {
  if (!decodedTables.has(name)) {
    const { length, columns } = content.tables[name];
    const rows = Array.from({ length }, () => ({}));
    for (const [column, { values, codes }] of Object.entries(columns)) {
      rows.forEach((row, index) => (row[column] = values[codes ? codes[index] : index]));
    }
    decodedTables.set(name, rows);
  }
  return decodedTables.get(name);
}

function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

function total(rows, column) {
  return rows.reduce((sum, row) => (row[column] === null ? sum : sum + row[column]), null);
}

function ratio(part, whole) {
  return part === null || !whole ? null : part / whole;
}

function countOf(rows, holds) {
  return rows.filter(holds).length;
}

function daysBetween(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Alphabetical, with unknown last. */
function byName(one, other) {
  return (one === null) - (other === null) || String(one).localeCompare(other);
}
