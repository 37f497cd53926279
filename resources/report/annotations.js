// Draws reference lines, notes and the bar that explains colours.

const LABEL_GAP = 3;
const MAX_LABEL_ROWS = 3;
const COLOUR_BAR_WIDTH = 10;

// Draws a label from `left`, or only measures it if `left` is null. Returns its width.
function drawLabel(context, label, left, middle, family) {
  let width = 0;
  context.save();
  context.textAlign = "left";
  for (const [text, script, isItalic] of spansOf(label)) {
    const rise = [...script].reduce((sum, sign, depth) => sum + (sign === "^" ? 4 : -3) * 0.75 ** depth, 0);
    context.font = `${isItalic ? "italic " : ""}${11 * 0.75 ** script.length}px ${family}`;
    if (left !== null) context.fillText(text, left + width, middle - rise);
    width += context.measureText(text).width;
  }
  context.restore();
  return width;
}

// Breaks a label that is too wide between its words. Its math then becomes plain text.
function rowsOfLabel(context, label, room, family) {
  if (drawLabel(context, label, null, 0, family) <= room) return [label];
  const rows = [];
  for (const word of plainText(label).split(" ")) {
    const longer = `${rows.at(-1)} ${word}`;
    if (rows.length === MAX_LABEL_ROWS || (rows.length && context.measureText(longer).width <= room)) rows[rows.length - 1] = longer;
    else rows.push(word);
  }
  return rows.map((row) => fitted(context, row, room, false));
}

// Returns the left and top of the places for a label beside its line, the best first.
function placesBeside({ isVertical, pixel }, width, height, box) {
  if (!isVertical) {
    const lefts = [box.left + 2 * LABEL_GAP, box.right - width - 2 * LABEL_GAP];
    return lefts.flatMap((left) => [[left, pixel - height - 1], [left, pixel + 1]]);
  }
  const tops = Array.from({ length: Math.floor((box.bottom - box.top) / LINE_HEIGHT) }, (_, row) => box.top + row * LINE_HEIGHT);
  return tops.flatMap((top) => [[pixel + LABEL_GAP, top], [pixel - LABEL_GAP - width, top]]);
}

// Returns how much of the lines is drawn in a rectangle. A band or a grid line counts little.
function inkIn(picture, density, left, top, width, height) {
  let ink = 0;
  for (let y = Math.round(top * density); y < (top + height) * density; y += 2) {
    for (let x = Math.round(left * density); x < (left + width) * density; x += 2) {
      const start = 4 * (y * picture.width + x);
      const colour = picture.data.subarray(start, start + 3);
      ink += picture.data[start + 3] * (Math.max(...colour) - Math.min(...colour) > 20 ? 1 : 0.02);
    }
  }
  return ink;
}

// Each label goes where it covers the least. One that finds no room is left out.
function drawAnnotationLabels(context, frame, lines) {
  const { box, theme, density } = frame;
  const picture = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
  const taken = [];
  for (const line of lines) {
    const room = line.isVertical ? Math.max(box.right - line.pixel, line.pixel - box.left) : box.right - box.left;
    const rows = rowsOfLabel(context, line.label, room - 4 * LABEL_GAP, theme.family);
    const width = Math.max(...rows.map((row) => drawLabel(context, row, null, 0, theme.family)));
    const height = rows.length * LINE_HEIGHT;
    const isFree = ([left, top]) =>
      isInside(box, left, top) && isInside(box, left + width, top + height) &&
      taken.every((other) => top >= other.bottom || top + height <= other.top || left > other.right || left + width < other.left);
    const places = placesBeside(line, width, height, box).filter(isFree);
    const costs = places.map((place) => [inkIn(picture, density, ...place, width, height), ...place]);
    if (!costs.length) continue;
    const [, left, top] = costs.reduce((best, cost) => (cost[0] < best[0] ? cost : best));
    taken.push({ left, top, right: left + width, bottom: top + height });
    Object.assign(context, { fillStyle: theme.card, globalAlpha: 0.75 }).fillRect(left - 1, top, width + 2, height);
    Object.assign(context, { fillStyle: theme.text, globalAlpha: 1 });
    rows.forEach((row, number) => drawLabel(context, row, left, top + (number + 0.5) * LINE_HEIGHT, theme.family));
  }
}

// A reference line is dashed. A note's line is dotted, and hangs from a triangle.
function drawAnnotations(context, frame, annotations) {
  const { box, theme } = frame;
  const lines = annotations
    .map((one) => ({ ...one, isVertical: one.axis === "x", pixel: Math.round(frame[one.axis].pixel(one.value)) + 0.5 }))
    .filter(({ isVertical, pixel }) => isInside(box, isVertical ? pixel : box.left, isVertical ? box.top : pixel, 1));
  Object.assign(context, { strokeStyle: theme.muted, fillStyle: theme.muted, lineWidth: 1, globalAlpha: 1 });
  for (const { isVertical, pixel, isNote } of lines) {
    context.setLineDash(isNote ? [1, 2] : [5, 3]);
    context.beginPath();
    context.moveTo(isVertical ? pixel : box.left, isVertical ? box.top : pixel);
    context.lineTo(isVertical ? pixel : box.right, isVertical ? box.bottom : pixel);
    context.stroke();
    if (isNote) drawSymbol({ context, theme }, "BELOW", pixel, box.top - 4);
  }
  const labelled = lines.filter((line) => plainText(line.label));
  if (labelled.length) drawAnnotationLabels(context, frame, labelled.slice(0, 40));
}

function colourBarRoom(context, bar) {
  return bar ? COLOUR_BAR_WIDTH + 14 + LINE_HEIGHT + Math.max(0, ...bar.ticks.map(([, text]) => context.measureText(text).width)) : 0;
}

function drawColourBar(context, { box, theme }, bar) {
  const [bottom, top] = bar.span.map((share) => box.bottom - share * (box.bottom - box.top));
  const gradient = context.createLinearGradient(0, bottom, 0, top);
  bar.styles.forEach((style, index) => gradient.addColorStop(index / (bar.styles.length - 1), colourOf(style)));
  Object.assign(context, { fillStyle: gradient, globalAlpha: 1 }).fillRect(box.right + 10, top, COLOUR_BAR_WIDTH, bottom - top);
  Object.assign(context, { fillStyle: theme.muted, textAlign: "left" });
  const scale = new Scale([0, 1], false, bottom, top);
  for (const [fraction, text] of spacedTicks(scale, bar.ticks, 13)) {
    context.fillText(text, box.right + COLOUR_BAR_WIDTH + 15, scale.pixel(fraction));
  }
  context.save();
  context.translate(box.right + colourBarRoom(context, bar) + 2, (box.top + box.bottom) / 2);
  context.rotate(-Math.PI / 2);
  Object.assign(context, { textAlign: "center" }).fillText(fitted(context, bar.label, box.bottom - box.top), 0, 0);
  context.restore();
}
