// Finds what is under the pointer, and shows its values beside the pointer.

const MAX_READOUT_ROWS = 12;
const SNAP_WIDTH = 3;
const MIN_SNAP_GAIN = 10;
const PICK_DISTANCE = 8;

const readout = addElement(document.body, "table", "readout");
readout.hidden = true;

function nearestIndex(line, x) {
  const index = Math.min(search(line.x, x), line.x.length - 1);
  return index && x - line.x[index - 1] < line.x[index] - x ? index - 1 : index;
}

// Returns the point of a layer that is nearest to x, as { layer, line, index }.
function sampleOf(layer, x) {
  let best = null;
  for (const line of layer.lines.filter((one) => !one.abandoned)) {
    const index = nearestIndex(line, x);
    const holds = line.stepped && x >= line.x[0] && x <= line.x.at(-1);
    const sample = holds
      ? { layer, line, index: line.x[index] > x ? index - 1 : index, x }
      : { layer, line, index, x: line.x[index] };
    if (!best || Math.abs(sample.x - x) < Math.abs(best.x - x)) best = sample;
  }
  return best;
}

// Returns the samples of all layers, highest first, and the nearest of them. A spike near the pointer attracts it.
function samplesAt(frame, layers, pointerX, pointerY) {
  const distance = ({ layer, index, x }, values) => {
    const y = (layer.onRight ? frame.right : frame.y).pixel(values[index]);
    const down = Number.isNaN(y) ? frame.box.bottom - frame.box.top : clamp(y, frame.box.top, frame.box.bottom) - pointerY;
    return Math.hypot(frame.x.pixel(x) - pointerX, down);
  };
  let nearest = null;
  let least = Infinity;
  const offer = (sample, gap) => {
    if (gap < least) [nearest, least] = [sample, gap];
  };
  for (const sample of layers.map((layer) => sampleOf(layer, frame.x.value(pointerX))).filter(Boolean)) {
    offer(sample, distance(sample, drawnValues(sample.line)));
  }
  if (!nearest) return null;
  least -= MIN_SNAP_GAIN;
  const [low, high] = frame.x.between(pointerX - SNAP_WIDTH, pointerX + SNAP_WIDTH);
  for (const layer of layers) {
    for (const line of layer.lines.filter((one) => !one.abandoned && !one.hidden && !one.lower)) {
      for (let index = search(line.x, low); line.x[index] <= high; index++) {
        const sample = { layer, line, index, x: line.x[index] };
        offer(sample, distance(sample, line.values));
      }
    }
  }
  const samples = layers.map((layer) => (layer === nearest.layer ? nearest : sampleOf(layer, nearest.x))).filter(Boolean);
  for (const sample of samples) {
    sample.drawn = drawnValues(sample.line)[sample.index];
    sample.isAbsent = !sample.layer.lines.some((line) => line.x[0] <= nearest.x && nearest.x <= line.x.at(-1));
  }
  const height = (sample) => (Number.isNaN(sample.drawn) ? Infinity : sample.drawn);
  samples.sort((a, b) => a.isAbsent - b.isAbsent || height(b) - height(a));
  return { samples, nearest };
}

function segmentDistance(x, y, x1, y1, x2, y2) {
  const share = clamp(((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2 || 1), 0, 1);
  return Math.hypot(x1 + share * (x2 - x1) - x, y1 + share * (y2 - y1) - y);
}

// Returns the nearest bar, point or line that has details, as { layer, details, box }.
function pickAt(frame, figure, layers, x, y) {
  let best = null;
  let least = PICK_DISTANCE;
  for (const layer of layers) {
    const paint = paintFor(frame, figure, layer, null);
    const { atX, atY } = paint;
    for (const shape of [...layer.shapes, ...layer.marks].filter((one) => one.details)) {
      for (let index = 0; index < (shape.lefts ?? shape.x).length; index++) {
        const box = shape.kind === "boxes" ? boxPixels(paint, shape, index) : null;
        const next = shape.joined?.[index] ? index + 1 : index;
        const gap = box
          ? Math.hypot(x - clamp(x, box[0], box[0] + box[2]), y - clamp(y, box[1], box[1] + box[3]))
          : segmentDistance(x, y, atX(shape.x[index]), atY(shape.y[index]), atX(shape.x[next]), atY(shape.y[next]));
        if (gap > least) continue;
        least = gap;
        best = { layer, box, details: figure.details[shape.details[shape.kind === "polyline" ? 0 : index]] };
      }
    }
  }
  return best?.details ? best : null;
}

function fillReadoutWithSamples(figure, { samples, nearest }) {
  const first = clamp(samples.indexOf(nearest) - MAX_READOUT_ROWS / 2, 0, Math.max(0, samples.length - MAX_READOUT_ROWS));
  const shown = samples.slice(first, first + MAX_READOUT_ROWS);
  const unit = figure.y.unit === "BYTES" ? "BYTES" : "NUMBER";
  const bandText = ({ line, index }) =>
    line.lower?.[index] < line.upper?.[index] ? `${valueText(line.lower[index], 4)} to ${valueText(line.upper[index], 4)}` : "";
  const isStep = figure.x.isStep;
  const columns = [
    ["Smoothed", ({ line, index }) => (line.smoothed ? valueText(line.smoothed[index], 4) : "")],
    ["Value", ({ line, index }) => positionText(line.values[index], unit)],
    ["Band", bandText],
    ["Runs", ({ line, index }) => (line.runs ? valueText(line.runs[index]) : "")],
    [figure.indexLabel, ({ line, index }) => (line.steps ? valueText(line.steps[index]) : "")],
    // Reduced lines keep different points, so a value may belong to another x than the heading's.
    [isStep ? "Step" : "At", ({ line, x }) => (x === nearest.x || line.steps ? "" : positionText(x, figure.x.unit))],
  ].filter(([, textOf]) => shown.some(textOf));
  const heading = addElement(readout, "tr");
  const place = addElement(heading, "td", "", ["COUNT", "NUMBER"].includes(figure.x.unit) ? figure.x.label : "");
  place.append(` ${positionText(nearest.x, figure.x.unit)}`);
  for (const [title] of columns) addElement(heading, "td", "", title);
  for (const sample of shown) {
    const row = addElement(readout, "tr");
    row.classList.toggle("nearest", sample === nearest);
    row.classList.toggle("absent", sample.isAbsent);
    addElement(row, "td", "", sample.layer.label).prepend(makeSwatch(sample.layer.style));
    for (const [, textOf] of columns) addElement(row, "td", "", textOf(sample));
  }
  if (shown.length < samples.length) {
    addElement(addElement(readout, "tr", "absent"), "td", "", `and ${valueText(samples.length - shown.length)} more`);
  }
}

function fillReadoutWithDetails(figure, details) {
  const [title, ...facts] = details.map((number) => figure.texts[number]);
  addElement(addElement(readout, "tr"), "td", "", title).colSpan = 2;
  for (let index = 0; index < facts.length; index += 2) {
    const row = addElement(readout, "tr");
    for (const text of facts.slice(index, index + 2)) addElement(row, "td", "", text);
  }
}

// `x` and `y` are in the window. A finger would cover a readout below it.
function placeReadout(x, y, isTouch) {
  readout.hidden = false;
  readout.style.left = readout.style.top = "0";
  const { width, height } = readout.getBoundingClientRect();
  const room = document.documentElement.clientWidth;
  readout.style.left = `${Math.max(4, x + 18 + width <= room ? x + 18 : x - 18 - width)}px`;
  readout.style.top = `${clamp(isTouch ? y - height - 40 : y + 18, 0, innerHeight - height)}px`;
}
