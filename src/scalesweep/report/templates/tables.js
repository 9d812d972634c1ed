for (const box of document.querySelectorAll(".sortable")) {
  const body = box.querySelector("tbody"), filter = box.querySelector("input");
  const headings = [...box.querySelectorAll("th")];
  const rows = [...body.rows].map(row => (
    {row, text: [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase()}
  ));
  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const {row, text} of rows) {
      row.hidden = !(words.every(word => text.includes(word)) && ++matches <= box.dataset.most);
    }
    const shown = Math.min(matches, box.dataset.most);
    box.querySelector("output").textContent = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
  };
  const byName = new Intl.Collator(undefined, {numeric: true}).compare;
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((first, second) => {
      const [a, b] = [first, second].map(({row}) => row.cells[column]);
      const [x, y] = [a, b].map(cell => cell.textContent.trim());
      if (!x || !y) return !x - !y;  // Empty cells go last, either way.
      return sign * (a.dataset.n && b.dataset.n ? a.dataset.n - b.dataset.n : byName(x, y));
    });
    body.replaceChildren();
    for (const {row} of rows) body.append(row);
    show();
  }));
  filter.addEventListener("input", show);
  show();
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(part => part.open = true));
