// Draws lines from their values. `paint` has the context, the scales x and y, the theme's colours and the pen's size.

const POINT_SPACING = 12;

const drawnValues = (line) => line.heights ?? line.smoothed ?? line.values;

// Returns the first and the end index of the points in a range of x, with one more on each side.
function indicesAround(line, low, high) {
  return [Math.max(0, search(line.x, low) - 1), Math.min(line.x.length, search(line.x, high) + 1)];
}

function setPen(paint, style, isFaint) {
  const { context, pen } = paint;
  context.strokeStyle = context.fillStyle = colourOf(style);
  context.lineWidth = isFaint ? 0.7 : pen.width * STYLES[style].width;
  context.globalAlpha = isFaint ? pen.faintOpacity * 1.3 : pen.opacity;
  context.setLineDash(isFaint ? [] : STYLES[style].dashes);
}

function fillDot(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

// Of the points in one column of pixels, only the first, the extremes and the last are drawn.
function strokeLine(paint, line, values) {
  const { context, x, y } = paint;
  const [first, end] = indicesAround(line, x.low, x.high);
  const span = Math.min(x.end, x.pixel(line.x[end - 1])) - Math.max(x.start, x.pixel(line.x[first]));
  const isSparse = !line.stepped && (end - first - 1) * POINT_SPACING <= span;
  const marksAll = isSparse && paint.pen.showsPoints && values === line.values;
  const dots = [];
  let column = NaN, top = 0, bottom = 0, lastX = 0, lastY = NaN, length = 0, travel = 0;
  const endColumn = () => {
    if (top < bottom) [top, bottom, lastY].forEach((pixel) => context.lineTo(lastX, pixel));
    top = bottom = 0;
  };
  context.beginPath();
  for (let index = first; index <= end; index++) {
    const pixelY = index < end ? y.pixel(values[index]) : NaN;
    if (length && (Number.isNaN(pixelY) || line.dots)) {
      endColumn();
      if (length === 1) dots.push([lastX, lastY, 3]);
      length = 0;
    }
    if (Number.isNaN(pixelY)) continue;
    const pixelX = x.pixel(line.x[index]);
    if (length && Math.floor(pixelX * paint.density) === column) {
      top = Math.min(top, pixelY);
      bottom = Math.max(bottom, pixelY);
    } else {
      endColumn();
      if (!length) context.moveTo(pixelX, pixelY);
      else if (line.stepped) context.lineTo(pixelX, lastY);
      context.lineTo(pixelX, pixelY);
      column = Math.floor(pixelX * paint.density);
      top = bottom = pixelY;
    }
    if (length) travel += Math.min(Math.abs(pixelY - lastY), 20);
    if (marksAll) dots.push([pixelX, pixelY, 2]);
    [lastX, lastY] = [pixelX, pixelY];
    length++;
  }
  // A wide pen is slow on a dense line, and makes it a solid block.
  if (travel > 4 * span) context.lineWidth = Math.min(context.lineWidth, (paint.pen.isBold ? 1.6 : 1) / paint.density);
  context.stroke();
  for (const dot of dots) fillDot(context, ...dot);
}

function fillBand(paint, line) {
  const { context, x, y } = paint;
  const [first, end] = indicesAround(line, x.low, x.high);
  const lowerPixel = (index) => y.pixel(y.log ? Math.max(line.lower[index], 1e-300) : line.lower[index]);
  context.beginPath();
  for (let start = first, index = first; index <= end; index++) {
    if (index < end && !Number.isNaN(y.pixel(line.upper[index]) + lowerPixel(index))) continue;
    if (start < index) context.moveTo(x.pixel(line.x[start]), lowerPixel(start));
    for (let at = start; at < index; at++) context.lineTo(x.pixel(line.x[at]), y.pixel(line.upper[at]));
    for (let at = index - 1; at >= start; at--) context.lineTo(x.pixel(line.x[at]), lowerPixel(at));
    start = index + 1;
  }
  context.fill();
}

function drawLineBackground(paint, line, style) {
  setPen(paint, style, true);
  if (line.lower) {
    paint.context.globalAlpha = 0.8 * paint.pen.faintOpacity;
    fillBand(paint, line);
  } else if (line.smoothed || line.abandoned) {
    strokeLine(paint, line, line.values);
  }
}

function drawLine(paint, line, style) {
  if (line.abandoned || line.hidden) return;
  setPen(paint, style, false);
  strokeLine(paint, line, drawnValues(line));
}

// Marks where a line leaves a y range that was set.
function markBeyond(paint, line, style) {
  const { x, y, box } = paint;
  const [first, end] = indicesAround(line, x.low, x.high);
  const last = { ABOVE: -Infinity, BELOW: -Infinity };
  setPen(paint, style, false);
  for (let index = first; index < end; index++) {
    const pixelX = x.pixel(line.x[index]);
    const pixelY = y.pixel(line.values[index]);
    const symbol = pixelY < box.top ? "ABOVE" : "BELOW";
    if ((pixelY < box.top || pixelY > box.bottom) && pixelX >= box.left && pixelX <= box.right && pixelX - last[symbol] > 18) {
      last[symbol] = pixelX;
      drawSymbol(paint, symbol, pixelX, clamp(pixelY, box.top, box.bottom));
    }
  }
}

// Returns the range of y that the lines of these layers cover in a range of x, or null.
function rangeOfLines(layers, axis, [left, right]) {
  let low = Infinity, high = -Infinity;
  for (const line of layers.flatMap((layer) => layer.lines)) {
    if (line.x[0] > right || line.x.at(-1) < left) continue;
    let [first, end] = indicesAround(line, left, right);
    if (end - first > 4 && !line.stepped) [first, end] = [first + (line.x[first] < left ? 1 : 0), end - (line.x[end - 1] > right ? 1 : 0)];
    for (const values of [line.values, line.smoothed, line.lower, line.upper].filter(Boolean)) {
      for (let index = first; index < end; index++) {
        if (!Number.isFinite(values[index]) || (axis.log && values[index] <= 0)) continue;
        low = Math.min(low, values[index]);
        high = Math.max(high, values[index]);
      }
    }
  }
  if (axis.fromZero && !axis.log) low = Math.min(low, 0);
  if (!isResolvable([low, high])) return null;
  const padded = new Scale([low, high], axis.log).between(-0.04, 1.04);
  return [low >= 0 ? Math.max(padded[0], 0) : padded[0], padded[1]];
}
