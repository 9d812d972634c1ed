// Paper cannot scroll, so a wide table is printed in parts, each of which names its rows again.
const LETTERS_ACROSS = 118, LONGEST_CELL = 44;

function columnsInParts(widths, keys) {
  const sum = columns => columns.reduce((total, column) => total + widths[column], 0);
  const parts = [[]];
  for (const column of widths.keys()) {
    if (keys.includes(column)) continue;
    if (parts.at(-1).length && sum([...keys, ...parts.at(-1), column]) > LETTERS_ACROSS) parts.push([]);
    parts.at(-1).push(column);
  }
  return parts.map(part => [...keys, ...part]);
}

function printable(table) {
  const headings = [...table.tHead.rows[0].cells], rows = [...table.tBodies[0].rows];
  const longest = texts => texts.reduce((most, text) => Math.max(most, text.trim().length), 0);
  const widths = headings.map((heading, at) => 1.5 + Math.min(LONGEST_CELL, Math.max(
    1.1 * longest(heading.textContent.split(" ")), longest(rows.map(row => row.cells[at].textContent)))));
  const named = [...headings.keys()].filter(at => headings[at].dataset.parameter || !at);
  const isNumbered = named.reduce((total, at) => total + widths[at], 0) > LETTERS_ACROSS / 2;
  const copy = (tag, cell) => {
    const text = cell.textContent.trim(), made = element(tag, text);
    made.className = text.length > LONGEST_CELL ? `${cell.className} long` : cell.className;
    made.toggleAttribute("data-n", "n" in cell.dataset);
    return made;
  };
  const line = (tag, cells, columns, number) => element(
    "tr", ...isNumbered ? [element(tag, number)] : [], ...columns.map(at => copy(tag, cells[at])));
  return columnsInParts(widths, isNumbered ? [] : named).map(columns => {
    const body = element("tbody");
    rows.forEach((row, at) => body.append(line("td", row.cells, columns, at + 1)));
    return element("table", element("thead", line("th", headings, columns, "row")), body);
  });
}

let unfolded = null;

function setPrinting(isPrinting) {
  if (isPrinting === Boolean(unfolded)) return;
  for (const fold of unfolded ?? []) fold.open = false;
  for (const old of document.querySelectorAll(".printed")) old.remove();
  unfolded = isPrinting ? [...document.querySelectorAll("details:not([open])")] : null;
  for (const fold of unfolded ?? []) fold.open = true;
  for (const box of isPrinting ? document.querySelectorAll(":is(.sortable, .scaling) > .scroll") : []) {
    box.after(Object.assign(element("div", ...printable(box.firstElementChild)), {className: "printed"}));
  }
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({matches}) => setPrinting(matches));
