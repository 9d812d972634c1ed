const tip = Object.assign(document.createElement("div"), {id: "tip", hidden: true});
document.body.append(tip);
const STEPS = {ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1};

function wordsOf(mark) {
  // The browser's own tip comes late, and would then lie over this one.
  const title = mark.querySelector("title");
  if (title) mark.ariaLabel = title.textContent;
  title?.remove();
  return mark.ariaLabel;
}

// Those that lie under the pointer, the nearest first.
function marksAt({clientX: x, clientY: y}) {
  const distance = mark => {
    const box = mark.getBoundingClientRect();
    return Math.round(Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y));
  };
  const marks = document.elementsFromPoint(x, y).map(each => each.closest(".mark"));
  return [...new Set(marks.filter(Boolean))].sort((a, b) => distance(a) - distance(b));
}

function showTip(marks, x, y) {
  const more = marks.length > 4 ? [`and ${marks.length - 4} more`] : [];
  tip.textContent = [...marks.slice(0, 4).map(wordsOf), ...more].join("\n\n");
  tip.hidden = !marks.length;
  tip.style.left = `${scrollX + Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${scrollY + Math.min(y + 14, innerHeight - tip.offsetHeight)}px`;
}

// A figure is one Tab stop, and the arrow keys go from mark to mark.
for (const figure of document.querySelectorAll("figure svg")) {
  const marks = [...figure.querySelectorAll(".mark")];
  if (!marks.length) continue;
  marks[0].tabIndex = 0;
  figure.addEventListener("pointermove", event => showTip(marksAt(event), event.clientX, event.clientY));
  // On an SVG element, a listener for the focus would make it a Tab stop.
  for (const name of ["pointerleave", "focusout"]) figure.parentNode.addEventListener(name, () => tip.hidden = true);
  figure.parentNode.addEventListener("focusin", ({target}) => {
    if (!marks.includes(target)) return;
    for (const mark of marks) mark.tabIndex = mark === target ? 0 : -1;
    target.scrollIntoView({block: "nearest", inline: "nearest"});
    const box = target.getBoundingClientRect();
    showTip([target], box.right, box.bottom);
  });
  figure.addEventListener("keydown", event => {
    if (!(event.key in STEPS && marks.includes(event.target))) return;
    event.preventDefault();
    marks.at((marks.indexOf(event.target) + STEPS[event.key]) % marks.length).focus();
  });
}
