// Draws reference lines, notes and the bar that explains colours.

const LABEL_GAP = 3;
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

// Returns the left and top of the places for a label beside its line, the best first.
function placesBeside({ isVertical, pixel }, width, box) {
  if (!isVertical) {
    const lefts = [box.left + 2 * LABEL_GAP, box.right - width - 2 * LABEL_GAP];
    return lefts.flatMap((left) => [[left, pixel - LINE_HEIGHT - 1], [left, pixel + 1]]);
  }
  const tops = Array.from({ length: Math.floor((box.bottom - box.top) / LINE_HEIGHT) }, (_, row) => box.top + row * LINE_HEIGHT);
  return tops.flatMap((top) => [[pixel + LABEL_GAP, top], [pixel - LABEL_GAP - width, top]]);
}

// Returns how much of the lines is drawn in a rectangle. A band or a grid line counts little.
function inkIn(picture, density, left, top, width) {
  let ink = 0;
  for (let y = Math.round(top * density); y < (top + LINE_HEIGHT) * density; y += 2) {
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
    const isTooWide = drawLabel(context, line.label, null, 0, theme.family) > room - 4 * LABEL_GAP;
    const label = isTooWide ? fitted(context, plainText(line.label), room - 4 * LABEL_GAP, false) : line.label;
    const width = drawLabel(context, label, null, 0, theme.family);
    const isFree = ([left, top]) =>
      isInside(box, left, top) && isInside(box, left + width, top + LINE_HEIGHT) &&
      taken.every((other) => Math.abs(other.top - top) >= LINE_HEIGHT || left > other.right || left + width < other.left);
    const costs = placesBeside(line, width, box).filter(isFree).map((place) => [inkIn(picture, density, ...place, width), ...place]);
    if (!costs.length) continue;
    const [, left, top] = costs.reduce((best, cost) => (cost[0] < best[0] ? cost : best));
    taken.push({ left, top, right: left + width });
    Object.assign(context, { fillStyle: theme.card, globalAlpha: 0.75 }).fillRect(left - 1, top, width + 2, LINE_HEIGHT);
    Object.assign(context, { fillStyle: theme.text, globalAlpha: 1 });
    drawLabel(context, label, left, top + LINE_HEIGHT / 2, theme.family);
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
