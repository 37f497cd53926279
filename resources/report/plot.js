// Paints a figure's axes and layers on a canvas.

const LINE_HEIGHT = 14;
const TICK_GAP = 7;
const SLANT = Math.PI / 6;
const THEME_NAMES = ["card", "grid", "outline", "text", "muted", "accent", "danger"];

function currentTheme() {
  const style = getComputedStyle(document.body);
  const colours = THEME_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  return { ...Object.fromEntries(colours), family: style.fontFamily };
}

// Sizes and clears the canvas. Its context then counts in CSS pixels.
function preparedContext(canvas, { width, height, density }, theme, willReadFrequently = false) {
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(height * density);
  const context = canvas.getContext("2d", { willReadFrequently });
  context.scale(density, density);
  return Object.assign(context, { font: `11px ${theme.family}`, textBaseline: "middle", lineJoin: "round" });
}

function penFor(figure, count) {
  const isCrowded = count > 16;
  return {
    width: (isCrowded ? 1 : 1.5) * (figure.lineStyle?.width ?? 1),
    opacity: figure.lineStyle?.opacity ?? 1,
    faintOpacity: (isCrowded ? 0.14 : 0.22) * (isDark() ? 1.2 : 1),
    showsPoints: !isCrowded,
  };
}

function yTicks(context, axis, scale, width) {
  const named = axis.rows ?? axis.ticks;
  if (!named) return ticksFor(scale, axis.unit, 2.8 * LINE_HEIGHT, () => 1.3 * LINE_HEIGHT);
  const room = Math.min(width / 3, 220);
  return spacedTicks(scale, named, 12).map(([value, label]) => [value, fitted(context, label, room)]);
}

function xTicks(context, axis, scale) {
  if (!axis.ticks) return ticksFor(scale, axis.unit, 3.4 * LINE_HEIGHT, (label) => context.measureText(label).width + LINE_HEIGHT);
  const ticks = spacedTicks(scale, axis.ticks, 2.5 * LINE_HEIGHT);
  const gaps = ticks.slice(1).map(([value], index) => scale.pixel(value) - scale.pixel(ticks[index][0]));
  return ticks.map(([value, label], index) => {
    const room = Math.min(gaps[index - 1] ?? Infinity, gaps[index] ?? Infinity, (scale.end - scale.start) / 2);
    return [value, fitted(context, label, room - 6)];
  });
}

// Paints labels that are too long to stand side by side. Each ends at its tick.
function paintSlantedLabels(context, axis, { box, x }, slantHeight) {
  context.textAlign = "right";
  for (const [value, label] of spacedTicks(x, axis.ticks, (0.8 * LINE_HEIGHT) / Math.sin(SLANT))) {
    const end = x.pixel(value) + LINE_HEIGHT / 3;
    context.save();
    context.translate(end, box.bottom + TICK_GAP + 2);
    context.rotate(-SLANT);
    context.fillText(fitted(context, label, Math.min(slantHeight / Math.sin(SLANT), end / Math.cos(SLANT))), 0, 0);
    context.restore();
  }
}

// Returns the plot's box and scales. `ranges` has those of x, y and the right axis.
// `slantHeight` is the room that is added below the plot for slanted labels.
function paintAxes(context, figure, ranges, { width, height }, theme, slantHeight = 0) {
  const box = { top: 9, bottom: height - LINE_HEIGHT - TICK_GAP - slantHeight };
  const ends = figure.y.rows ? [box.top, box.bottom] : [box.bottom, box.top];
  const y = new Scale(ranges.y, figure.y.log, ...ends);
  const right = figure.right && new Scale(ranges.right, figure.right.log, ...ends);
  const leftTicks = yTicks(context, figure.y, y, width);
  const rightTicks = right ? yTicks(context, figure.right, right, width) : [];
  const widest = (ticks) => Math.max(0, ...ticks.map(([, label]) => context.measureText(label).width));
  // A minimum width keeps most charts' axes in line with each other.
  box.left = Math.round(Math.max(widest(leftTicks), (figure.legend.length ? 3.2 : 2) * LINE_HEIGHT) + TICK_GAP + 3);
  box.right = Math.max(box.left + 10, Math.round(width - 12 - widest(rightTicks) - colourBarRoom(context, figure.colourBar)));
  const x = new Scale(ranges.x, figure.x.log, box.left, box.right);
  const bottomTicks = xTicks(context, figure.x, x);
  const names = new Map(figure.x.ticks ?? []);
  if (!slantHeight && bottomTicks.some(([value, label]) => names.has(value) && names.get(value) !== label)) {
    const needed = Math.ceil(Math.min(widest(figure.x.ticks) * Math.sin(SLANT), height / 4));
    if (needed) return paintAxes(context, figure, ranges, { width, height }, theme, needed);
  }

  context.fillStyle = theme.grid;
  if (figure.y.rows) for (const [value] of bottomTicks) context.fillRect(Math.round(x.pixel(value)), box.top, 1, box.bottom - box.top);
  else for (const [value] of leftTicks) context.fillRect(box.left, Math.round(y.pixel(value)), box.right - box.left, 1);
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  for (const [value, label] of leftTicks) context.fillText(label, box.left - TICK_GAP, y.pixel(value) + 0.5);
  context.textAlign = "left";
  for (const [value, label] of rightTicks) context.fillText(label, box.right + TICK_GAP, right.pixel(value) + 0.5);
  if (slantHeight) paintSlantedLabels(context, figure.x, { box, x }, slantHeight);
  context.textAlign = "center";
  for (const [value, label] of slantHeight ? [] : bottomTicks) {
    const half = context.measureText(label).width / 2;
    context.fillText(label, clamp(x.pixel(value), half, width - half), box.bottom + TICK_GAP + LINE_HEIGHT / 2);
  }
  return { box, x, y, right };
}

// Returns what the painters of lines and shapes need for one layer.
function paintFor(frame, figure, layer, context) {
  const [y, axis] = layer.onRight ? [frame.right, figure.right] : [frame.y, figure.y];
  const [atX, atY] = [frame.x.forFractionsOf(figure.x.whole), y.forFractionsOf(axis.whole)];
  return { ...frame, context, y, atX, atY, texts: figure.texts };
}

function clipTo(context, box) {
  context.beginPath();
  context.rect(box.left - 1, box.top - 1, box.right - box.left + 2, box.bottom - box.top + 2);
  context.clip();
}

function drawLayer(paint, layer) {
  for (const line of layer.lines) drawLine(paint, line, layer.style);
  drawShapes(paint, layer.shapes);
}

// Returns the frame that was drawn.
function paintPlot(canvas, figure, layers, ranges, size) {
  const theme = currentTheme();
  const context = preparedContext(canvas, size, theme, figure.annotations.length > 0);
  const frame = { ...paintAxes(context, figure, ranges, size, theme), theme, density: size.density, pen: penFor(figure, layers.length) };
  const painted = layers.map((layer) => [paintFor(frame, figure, layer, context), layer]);
  context.save();
  clipTo(context, frame.box);
  for (const [paint, layer] of painted) {
    for (const line of layer.lines) drawLineBackground(paint, line, layer.style);
    drawShapes(paint, layer.background);
  }
  for (const [paint, layer] of painted) drawLayer(paint, layer);
  context.restore();
  for (const [paint, layer] of painted) {
    if (ranges.marksBeyond) for (const line of layer.lines) markBeyond(paint, line, layer.style);
    drawShapes(paint, layer.marks);
  }
  drawAnnotations(context, frame, figure.annotations);
  if (figure.colourBar) drawColourBar(context, frame, figure.colourBar);
  return frame;
}
