const dialog = document.querySelector("dialog");
let cameFrom = null, hasAStepBack = false;

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}
const tableOf = rows => element("table", ...rows.map(row => element("tr", ...row.map(each => element("td", each)))));

function duration(seconds) {
  const unit = ["s", "ms", "µs"].find(name => seconds >= UNITS[name]) ?? "ns";
  return seconds ? `${Number((seconds / UNITS[unit]).toPrecision(3))} ${unit}` : "";
}

function roundsOf(rounds) {
  const all = rounds.flatMap(round => round[3]), low = Math.min(...all), high = Math.max(...all);
  const strip = times => Object.assign(element("div", ...times.map(time => Object.assign(
    element("i"), {title: duration(time), style: `left: ${100 * ((time - low) / (high - low) || 0)}%`},
  ))), {className: "strip"});
  return tableOf([
    ["round", "time", "samples", all.length ? `turns, from ${duration(low)} to ${duration(high)}` : "", ""],
    ...rounds.map(([time, samples, remarks, turns], at) => [at + 1, duration(time), samples || "", strip(turns), remarks]),
  ]);
}

// `others` are marks that lie on top of each other with the one that was chosen.
function openPoint(row, others = []) {
  const box = row.closest(".sortable");
  const [message, output, rounds] = detailsOf(row);
  const cells = [...box.querySelectorAll(".scroll th")].map((heading, at) => [heading, row.cells[at].textContent.trim()]);
  const pairs = isParameter => cells.filter(([heading, text]) => text && isParameter === "parameter" in heading.dataset)
    .map(([heading, text]) => [heading.textContent, text]);
  const assigned = found => found.map(pair => pair.join("=")).join(", ");
  const links = others.map(mark => Object.assign(
    element("a", wordsOf(mark).split("\n")[0]), {href: mark.getAttribute("href")}));
  dialog.replaceChildren(
    Object.assign(element("button", "Close"), {onclick: () => dialog.close()}),
    element("h3", assigned(pairs(true)) || "The only point"),
    element("p", assigned(Object.entries(JSON.parse(box.dataset.fixed)))),
    ...links.length ? [element("p", "At the same place: ", ...links.flatMap(link => [link, "; "]).slice(0, -1))] : [],
    ...message ? [element("pre", message)] : [],
    Object.assign(element("div", ...pairs(false).map(([name, text]) => element("p", element("span", name), text))), {className: "facts"}),
    ...rounds.length ? [
      element("h3", "Rounds"), roundsOf(rounds),
      element("h3", "The end of its output"), output.trim() ? element("pre", output) : element("p", "It printed nothing."),
    ] : [],
  );
  if (!dialog.open) dialog.showModal();
  if (rounds.length) dialog.lastChild.scrollTop = dialog.lastChild.scrollHeight;
}

const isAtAPoint = () => Boolean(document.getElementById(location.hash.slice(1))?.matches(".points tr"));

function follow(address, others) {
  const row = document.getElementById(address.slice(1));
  if (!row?.matches(".points tr")) return dialog.close();
  tip.hidden = true;
  row.hidden = false;
  row.closest("details").open = true;
  row.scrollIntoView({block: "center"});
  openPoint(row, others);
}

addEventListener("click", event => {
  const link = event.target.closest("a[href^='#r']"), row = event.target.closest(".points tr[id]");
  if (!link && !(row && getSelection().isCollapsed)) return event.target === dialog && dialog.close();
  event.preventDefault();
  const [nearest, ...others] = event.detail && link?.matches(".mark") ? marksAt(event).filter(each => each.hasAttribute("href")) : [];
  const address = row ? `#${row.id}` : (nearest ?? link).getAttribute("href");
  if (!dialog.open) cameFrom = row ?? link;
  // An open point is one step in the browser's history, which closing it takes back.
  hasAStepBack ||= !dialog.open;
  location[dialog.open ? "replace" : "assign"](address);
  follow(address, others);
});
addEventListener("hashchange", () => (dialog.open && isAtAPoint()) || follow(location.hash));
dialog.addEventListener("close", () => {
  if (isAtAPoint()) hasAStepBack ? history.back() : history.replaceState(null, "", location.href.split("#")[0]);
  cameFrom?.focus();
  [cameFrom, hasAStepBack, tip.hidden] = [null, false, true];
});

// A table is one Tab stop too.
for (const body of document.querySelectorAll(".points tbody")) {
  body.tabIndex = 0;
  body.addEventListener("keydown", event => {
    const rows = [...body.querySelectorAll("tr:not([hidden])")];
    if (event.key === "Enter") event.target.click();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = rows[Math.max(0, rows.indexOf(event.target) + STEPS[event.key])];
      if (next) Object.assign(next, {tabIndex: -1}).focus({preventScroll: true});
      next?.cells[0].scrollIntoView({block: "nearest", inline: "nearest"});
    } else return;
    event.preventDefault();
  });
}
follow(location.hash);
