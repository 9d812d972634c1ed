const tip = Object.assign(document.createElement("div"), {id: "tip", hidden: true});
document.body.append(tip);
for (const mark of document.querySelectorAll(".mark")) {
  mark.addEventListener("pointermove", event => {
    // The browser's own tip comes late, and would then lie over this one.
    const title = mark.querySelector("title");
    if (title) mark.ariaLabel = title.textContent;
    title?.remove();
    Object.assign(tip, {textContent: mark.ariaLabel, hidden: false});
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + 14}px`;
  });
  mark.addEventListener("pointerleave", () => tip.hidden = true);
  mark.addEventListener("click", () => {
    const row = document.getElementById(mark.getAttribute("href")?.slice(1));
    if (row) {
      row.hidden = false;
      row.closest("details").open = true;
    }
  });
}
