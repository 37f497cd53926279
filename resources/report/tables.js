// Sorts a table when a heading is clicked: numbers first, then text, then blank cells, in both directions.

const LONG_CELL_LENGTH = 50;
const naturalOrder = new Intl.Collator("en", { numeric: true });
const CELL_UNITS = { ns: 1e-9, µs: 1e-6, ms: 1e-3, min: 60, h: 3600, d: 86400, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };

// A cell without a stored number may still start with one, as in `35.2 min`.
function cellNumber(cell) {
  if (cell.dataset.number) return Number(cell.dataset.number);
  const parts = cell.classList.contains("number") && /^([-+]?[\d.]+(?:e[-+]?\d+)?)(?![-:\d]) ?(\S*)/.exec(cell.textContent.replaceAll(",", ""));
  return parts ? Number(parts[1]) * (Object.hasOwn(CELL_UNITS, parts[2]) ? CELL_UNITS[parts[2]] : 1) : NaN;
}

function sortTable(table, heading) {
  const isDescending = heading.getAttribute("aria-sort") === "ascending";
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const entries = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const number = cellNumber(cell);
    const text = cell.textContent;
    if (!Number.isNaN(number)) return { row, number, rank: 0 };
    return { row, text, rank: text === "" || text === "NaN" ? 2 : 1 };
  });
  const compare = (a, b) => (a.rank ? naturalOrder.compare(a.text, b.text) : a.number - b.number);
  entries.sort((a, b) => a.rank - b.rank || (isDescending ? compare(b, a) : compare(a, b)));
  table.tBodies[0].append(...entries.map((entry) => entry.row));
}

function setUpTables() {
  for (const table of document.querySelectorAll(".table table")) {
    for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortTable(table, heading));
    for (const cell of table.querySelectorAll("td")) {
      if (cell.textContent.length > LONG_CELL_LENGTH) cell.classList.add("long");
    }
  }
}
