const UNITS = {"": 1, ns: 1e-9, us: 1e-6, "µs": 1e-6, ms: 1e-3, s: 1, h: 3600, "%": .01, mb: 1, gb: 1e3};
const COMPARISONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};
const FAILED = /^(error|timeout|out_of_memory|crashed)$/;
const SYNONYMS = {failed: FAILED, failures: FAILED, failing: FAILED, fails: FAILED, wrong: /^inaccurate$/};
const plain = text => String(text).trim().toLowerCase();
const amountOf = text => {
  const [, digits, unit] = text.replaceAll(",", "").match(/^([-+]?[\d.]+(?:e[-+]?\d+)?) ?(\D*)$/) ?? [];
  return Number((digits * UNITS[unit]).toPrecision(12));
};
const isMeant = (text, wanted) => wanted.length > 2
  && Object.entries(SYNONYMS).some(([word, statuses]) => word.startsWith(wanted) && statuses.test(text));
const isEqual = (text, wanted) => text === wanted || isMeant(text, wanted)
  || Math.abs(amountOf(text) - amountOf(wanted)) <= 1e-12 * Math.abs(amountOf(wanted));

const titleOf = heading => plain(heading.textContent.split(" (")[0]);

// A space or a comma parts two terms, except in a number, before a unit and in a column's title.
const termsOf = (typed, headings) => headings.map(titleOf)
  .reduce((text, title) => text.replaceAll(title, title.replaceAll(" ", "_")), plain(typed))
  .replace(/\s*(<=|>=|!=|==?|<|>)\s*/g, "$1")
  .replace(/(\d) (ns|us|µs|ms|s|h|%|mb|gb)(?=[\s,]|$)/g, "$1$2")
  .split(/[,;]?\s+|[,;](?!\d)/);

// Each point's message, the end of its output, and its rounds.
function detailsOf(row) {
  const box = row.closest(".sortable");
  box.details ??= JSON.parse(box.parentNode.querySelector(":scope > script")?.textContent ?? "[]");
  return box.details[row.id.split("-")[1]] ?? [""];
}

// Gives a test of a row for one term of a filter, such as n=512, time>1ms, 128 or failed.
// A comparison of a column that is not there gives that name instead.
function testFor(term, headings, fixed, rows) {
  const [, name, sign, wanted] = term.match(/^(.+?)(<=|>=|!=|==?|<|>)(.+)$/) ?? [];
  const texts = row => [...row.cells].map(cell => plain(cell.textContent));
  const parameters = row => texts(row).slice(0, headings.filter(each => each.dataset.parameter).length);
  const inItsMessage = row => plain(detailsOf(row)[0]).includes(term);
  if (!name && Number.isNaN(amountOf(term))) {
    return row => texts(row).some(text => text.includes(term) || isEqual(text, term)) || inItsMessage(row);
  }
  if (!name) {
    const hasIt = row => parameters(row).some(text => text.split(/[^\w.+-]|x/).some(part => isEqual(part, term)));
    return rows.some(hasIt) ? hasIt : inItsMessage;
  }
  const holds = (text, number) => sign in COMPARISONS
    ? COMPARISONS[sign](Number(number ?? amountOf(text)), amountOf(wanted))
    : isEqual(text, wanted) !== (sign === "!=");
  const namesOf = heading => [
    heading.dataset.parameter ?? "", titleOf(heading), ...heading.dataset.aliases?.split(" ") ?? [],
  ];
  const columnOf = title => headings.findIndex(each => namesOf(each).some(n => plain(n).replaceAll(" ", "_") === title));
  const column = Math.max(columnOf(name), columnOf(`peak_${name}`));
  if (column >= 0) return row => holds(texts(row)[column], row.cells[column].dataset.n);
  const key = Object.keys(fixed).find(each => plain(each) === name);
  if (key) return () => holds(plain(fixed[key]));
  // A comparison has all of a point's values in one cell.
  const given = row => parameters(row).join(" ").split(/,? /).filter(part => part.startsWith(`${name}=`));
  if (rows.some(row => given(row).length)) return row => given(row).some(part => holds(part.slice(name.length + 1)));
  return rows.some(inItsMessage) ? inItsMessage : name;
}

for (const box of document.querySelectorAll(".sortable")) {
  const body = box.querySelector("tbody"), filter = box.querySelector("input");
  const headings = [...box.querySelectorAll("th")];
  const more = box.querySelector(".tools button"), count = n => n.toLocaleString("en");
  const show = () => {
    const rows = [...body.rows], most = Number(box.dataset.most), fixed = JSON.parse(box.dataset.fixed);
    // Words as they were typed, such as those of a message, come before their parts.
    const phrase = plain(filter.value), hasThePhrase = row => plain(detailsOf(row)[0]).includes(phrase);
    const tests = /^[^<>=]+ [^<>=]+$/.test(phrase) && rows.some(hasThePhrase) ? [hasThePhrase]
      : termsOf(filter.value, headings).filter(Boolean).map(term => testFor(term, headings, fixed, rows));
    const unknown = tests.find(test => typeof test === "string");
    let matches = 0;
    for (const row of rows) row.hidden = !(!unknown && tests.every(test => test(row)) && ++matches <= most);
    const shown = Math.min(matches, most), all = tests.length && matches > most ? `${count(matches)} matching` : count(rows.length);
    box.querySelector("output").textContent = unknown ? `There is no column “${unknown}”, only ${headings.map(titleOf).join(", ")}.`
      : !matches ? "No row matches."
      : shown < rows.length ? `${count(shown)} of ${all} rows` : "";
    more.hidden = matches <= most;
  };
  box.showAll = () => {
    box.dataset.most = Infinity;
    show();
  };
  more.addEventListener("click", box.showAll);
  // Whoever scrolls to the last row wants the rest.
  const scroller = box.querySelector(".scroll");
  scroller.addEventListener("scroll", () => {
    const isAtTheEnd = scroller.scrollTop && scroller.scrollHeight - scroller.scrollTop < scroller.clientHeight + 40;
    if (isAtTheEnd && !more.hidden) box.showAll();
  });
  const byName = new Intl.Collator(undefined, {numeric: true}).compare;
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].map(row => (
      {row, text: row.cells[column].textContent.trim(), n: row.cells[column].dataset.n}
    ));
    rows.sort((a, b) => {
      if (!a.text || !b.text) return !a.text - !b.text;  // Empty cells go last, either way.
      return sign * (a.n && b.n ? a.n - b.n : byName(a.text, b.text));
    });
    body.replaceChildren();
    for (const {row} of rows) body.append(row);
    show();
  }));
  filter.addEventListener("input", show);
}
