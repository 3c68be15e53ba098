// Builds elements. A string only ever becomes a text node, so nothing from a log is read as markup.

/** `h("td.number", {title: "…"}, "12")`. The attributes are optional; null and false children are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isDrawing = tag === "svg" || tag === "path";
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);
  element.replaceChildren(...shown.map((child) => (child === UNKNOWN ? h("span.unknown", new Text(child)) : child)));
  return element;
}

function outsideLink(url, label) {
  if (!/^https?:\/\//i.test(url ?? "")) return null;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, `${label} ↗`);
}

const byId = (id) => document.getElementById(id);
