// The list of runs that can be switched off, and the run that stands out everywhere.

const MAX_LINES_OF_SHORT_LIST = 4;

const switchedOff = new Set();
const elementsByLine = new Map();
let highlightedKey = null;

function highlight(key) {
  if (key === highlightedKey) return;
  for (const element of elementsByLine.get(highlightedKey) ?? []) element.classList.remove("highlighted");
  for (const element of elementsByLine.get(key) ?? []) element.classList.add("highlighted");
  highlightedKey = key;
  for (const chart of charts.filter((one) => one.frame)) {
    if (key === null) chart.overlay.width = 0;
    else chart.drawHighlight();
  }
}

function setUpSwitches() {
  for (const element of document.querySelectorAll("[data-line]")) {
    const key = Number(element.dataset.line);
    if (!elementsByLine.has(key)) elementsByLine.set(key, []);
    const elements = elementsByLine.get(key);
    // The list comes before the tables, whose rows take its swatches.
    const swatch = elements[0]?.querySelector(".swatch");
    if (swatch) element.firstElementChild.prepend(swatch.cloneNode());
    elements.push(element);
    element.addEventListener("pointerenter", (event) => event.pointerType === "touch" || highlight(key));
    element.addEventListener("pointerleave", () => highlight(null));
  }
  const side = document.querySelector("aside");
  if (!side) return;
  const entries = [...side.querySelectorAll("li")];
  const apply = () => {
    for (const entry of entries) {
      const key = Number(entry.dataset.line);
      const isOff = !entry.querySelector("input").checked;
      switchedOff[isOff ? "add" : "delete"](key);
      for (const element of elementsByLine.get(key)) element.classList.toggle("off", isOff);
    }
    side.querySelector(".count").textContent = `${valueText(entries.length - switchedOff.size)} of ${valueText(entries.length)} shown`;
    for (const chart of charts) chart.draw();
  };
  side.querySelector("ul").addEventListener("change", apply);
  for (const button of side.querySelectorAll("[data-shows]")) {
    button.addEventListener("click", () => {
      for (const entry of entries.filter((one) => !one.hidden)) entry.querySelector("input").checked = button.dataset.shows === "true";
      apply();
    });
  }
  side.querySelector('[type="search"]').addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(" ");
    for (const entry of entries) entry.hidden = !words.every((word) => entry.textContent.toLowerCase().includes(word));
  });
  // The list is the legend of the scalars, so a short one is open on a phone too.
  const isShort = side.classList.toggle("short", entries.length <= MAX_LINES_OF_SHORT_LIST);
  side.querySelector("details").open = isShort || !matchMedia("(max-width: 760px)").matches;
  apply();
}
