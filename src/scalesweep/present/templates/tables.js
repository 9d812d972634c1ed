const UNITS = {"": 1, ns: 1e-9, us: 1e-6, "µs": 1e-6, ms: 1e-3, s: 1, h: 3600, "%": .01, mb: 1, gb: 1e3};
const COMPARISONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};
const SYNONYMS = {failed: /^(error|timeout|out_of_memory|crashed)$/, wrong: /^inaccurate$/};
const plain = text => String(text).trim().toLowerCase();
const amountOf = text => {
  const [, digits, unit] = text.replaceAll(",", "").match(/^([-+]?[\d.]+(?:e[-+]?\d+)?) ?(\D*)$/) ?? [];
  return Number((digits * UNITS[unit]).toPrecision(12));
};
const isEqual = (text, wanted) => text === wanted || Boolean(SYNONYMS[wanted]?.test(text))
  || Math.abs(amountOf(text) - amountOf(wanted)) <= 1e-12 * Math.abs(amountOf(wanted));

const titleOf = heading => plain(heading.textContent.split(" (")[0]);

// A space parts two terms, except before a unit and within a column's title.
const termsOf = (typed, headings) => headings.map(titleOf)
  .reduce((text, title) => text.replaceAll(title, title.replaceAll(" ", "_")), plain(typed))
  .replace(/\s*(<=|>=|!=|==?|<|>)\s*/g, "$1")
  .replace(/(\d) (ns|us|µs|ms|s|h|%|mb|gb)(?=[\s,]|$)/g, "$1$2")
  .split(/,?\s+/);

// Gives a test of a row for one term of a filter, such as n=512, time>1ms, 128 or failed.
function testFor(term, headings, fixed) {
  const [, name, sign, wanted] = term.match(/^(.+?)(<=|>=|!=|==?|<|>)(.+)$/) ?? [];
  const texts = row => [...row.cells].map(cell => plain(cell.textContent));
  const parameters = row => texts(row).slice(0, headings.filter(each => each.dataset.parameter).length);
  if (!name && Number.isNaN(amountOf(term))) {
    return row => texts(row).some(text => text.includes(term) || isEqual(text, term));
  }
  if (!name) {
    return row => parameters(row).some(text => text.split(/[^\w.+-]|x/).some(part => isEqual(part, term)));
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
  return row => parameters(row).join(" ").split(/,? /).some(
    part => part.startsWith(`${name}=`) && holds(part.slice(name.length + 1)));
}

for (const box of document.querySelectorAll(".sortable")) {
  const body = box.querySelector("tbody"), filter = box.querySelector("input");
  const headings = [...box.querySelectorAll("th")];
  const show = () => {
    const terms = termsOf(filter.value, headings);
    const tests = terms.filter(Boolean).map(term => testFor(term, headings, JSON.parse(box.dataset.fixed)));
    const rows = [...body.rows], most = Number(box.dataset.most);
    let matches = 0;
    for (const row of rows) row.hidden = !(tests.every(test => test(row)) && ++matches <= most);
    const shown = Math.min(matches, most), all = tests.length && matches > most ? `${matches} matching` : rows.length;
    box.querySelector("output").textContent = shown < rows.length ? `${shown} of ${all} rows` : "";
  };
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
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(part => part.open = true));
