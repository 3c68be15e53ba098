// A list to choose from.

// What each picker showed, so that choosing an entry does not lose one's place in the list.
const pickerStates = new Map();

/** A searchable list beside the details of its current entry. Arrow keys move within it. */
function picker({ label, rows, current, address, words, render }) {
  if (!pickerStates.has(label)) pickerStates.set(label, { search: "", scrolled: 0 });
  const state = pickerStates.get(label);
  const holder = h("div.entries", { onscroll: () => (state.scrolled = holder.scrollTop), onkeydown: moveFocus });
  const show = () => {
    const wanted = state.search.toLowerCase().trim();
    const found = rows.filter((row) => words(row).join(" ").toLowerCase().includes(wanted));
    const position = found.indexOf(current);
    const entry = (row, index) => {
      const attributes = { href: address(row), "aria-current": row === current, id: `entry-${index}` };
      return h("a.entry", { ...attributes, tabindex: index === Math.max(position, 0) ? 0 : -1 }, render(row));
    };
    const list = h("div");
    let index = 0;
    fill(
      holder,
      list,
      paged(list, found, (row) => entry(row, index++), Math.max(50, position + 10)),
    );
    if (!found.length) fill(holder, h("p.empty", "Nothing matches."));
  };
  const oninput = (event) => {
    state.search = event.target.value;
    show();
  };
  show();
  queueMicrotask(() => {
    holder.scrollTop = state.scrolled;
    const top = holder.querySelector("[aria-current]")?.offsetTop ?? holder.scrollTop;
    if (top < holder.scrollTop - 60 || top > holder.scrollTop + holder.clientHeight) holder.scrollTop = top;
  });
  const search = h("input", { type: "search", value: state.search, placeholder: label, "aria-label": label, oninput });
  return h("div.card.picker", search, holder);
}

function moveFocus(event) {
  const neighbour = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!neighbour) return;
  event.preventDefault();
  event.target[neighbour]?.focus();
}
