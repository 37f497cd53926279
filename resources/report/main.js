// Starts the page: its theme, links and charts, and printing.

const GESTURES =
  "In a chart, drag to zoom, Shift+drag to pan, and double-click to go back. With the keyboard, the arrow keys read " +
  "values, + and − zoom, F goes back, and Enter enlarges.";

const MAX_CAPTIONS = 12;

let isPrinting = false;

function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  document.querySelector(".theme").textContent = dark ? "Light" : "Dark";
  document.querySelectorAll(".swatch").forEach(paintSwatch);
  for (const chart of charts) chart.draw();
}

function setUpTheme() {
  const system = matchMedia("screen and (prefers-color-scheme: dark)");
  let chosen = null;
  const apply = () => setDark(!isPrinting && (chosen ?? system.matches));
  system.addEventListener("change", apply);
  document.querySelector(".theme").addEventListener("click", () => {
    chosen = !isDark();
    apply();
  });
  addEventListener("beforeprint", () => {
    isPrinting = true;
    apply();
    document.querySelector("aside details")?.setAttribute("open", "");
    for (const chart of charts) chart.drawForPrint();
  });
  addEventListener("afterprint", () => {
    isPrinting = false;
    apply();
  });
  apply();
}

function setUpLinks() {
  const links = [...document.querySelectorAll("nav a")];
  const markCurrent = () => {
    const isAtEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
    const hasBegun = (link) => isAtEnd || document.querySelector(link.hash).getBoundingClientRect().top < 140;
    const current = links.findLast(hasBegun) ?? links[0];
    for (const link of links) {
      if (link === current) link.setAttribute("aria-current", "true");
      else link.removeAttribute("aria-current");
    }
  };
  addEventListener("scroll", () => {
    markCurrent();
    charts.find((chart) => chart.pointer)?.endHover();
  });
  markCurrent();
}

// Captions that several charts of a part share are said once.
function addCaptions(section) {
  const own = charts.filter((chart) => section.contains(chart.card));
  const headline = section.querySelector(".headline")?.textContent;
  const counts = new Map();
  for (const caption of own.flatMap((chart) => chart.figure.captions)) counts.set(caption, (counts.get(caption) ?? 0) + 1);
  const shared = new Set();
  for (const { card, figure } of own) {
    for (const caption of figure.captions.filter((text) => text !== headline)) {
      if (counts.get(caption) > 1 || card.parentElement.dataset.columns === "0") shared.add(caption);
      else card.querySelector(".body").before(addElement(card, "p", "", caption));
    }
  }
  if (!shared.size) return;
  const line = addElement(section, "p", "caption", `${[...shared].slice(0, MAX_CAPTIONS).join(". ")}.`);
  if (section.querySelector(".verdict")) own.at(-1).card.parentElement.after(line);
  else section.querySelector("h2").after(line);
}

async function setUpCharts() {
  const scripts = document.querySelectorAll(".chart-data");
  const byPlot = new Map();
  for (const grid of document.querySelectorAll(".grid")) grid.style.setProperty("--columns", grid.dataset.columns);
  for (const card of document.querySelectorAll(".chart")) {
    const chart = new Chart(card, JSON.parse(scripts[card.dataset.chart].textContent));
    byPlot.set(chart.plot, chart);
  }
  document.querySelectorAll("section").forEach(addCaptions);
  if (charts.length) addElement(document.querySelector(".remarks"), "li", "", GESTURES);
  const nearView = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) Object.assign(byPlot.get(target), { isNearView: isIntersecting }).draw();
  }, { rootMargin: "300px" });
  const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => byPlot.get(target).draw()));
  for (const chart of charts) {
    nearView.observe(chart.plot);
    resizes.observe(chart.plot);
  }
  for (const chart of charts) {
    await unpack(chart.figure);
    chart.isReady = true;
    chart.draw();
  }
  document.body.classList.add("ready");
}

setUpSwitches();
setUpTables();
setUpTheme();
setUpLinks();
setUpCharts();
