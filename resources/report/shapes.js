// Draws the shapes that tbdesk/report/shapes.py recorded. `paint.atX` and `paint.atY` turn their positions into pixels.

const SYMBOL_OUTLINES = {
  ABOVE: [[0, -5], [3.5, 1], [-3.5, 1]],
  BELOW: [[0, 5], [3.5, -1], [-3.5, -1]],
  PLUS_INFINITY: [[0, -6], [5, 3], [-5, 3]],
  MINUS_INFINITY: [[0, 6], [5, -3], [-5, -3]],
  FEWER: [[-3, -3], [3, -3], [3, 3], [-3, 3]],
  ONWARD: [[-0.5, -5], [7, 0], [-0.5, 5]],
  RESTART: [[0, -4.5], [4.5, 0], [0, 4.5], [-4.5, 0]],
};
const NON_FINITE = ["NAN", "PLUS_INFINITY", "MINUS_INFINITY"];
const TEXT_ON_BARS = "#1b1e24";

function drawSymbol({ context, theme }, symbol, x, y) {
  if (symbol === "DOT" || symbol === "POINT") return fillDot(context, x, y, symbol === "DOT" ? 3 : 2);
  context.save();
  context.setLineDash([]);
  context.beginPath();
  if (symbol === "NAN") {
    for (const side of [-4, 4]) {
      context.moveTo(x - 4, y + side);
      context.lineTo(x + 4, y - side);
    }
    for (const [strokeStyle, lineWidth] of [[theme.card, 4.5], [theme.danger, 1.8]]) {
      Object.assign(context, { strokeStyle, lineWidth, lineCap: "round" }).stroke();
    }
  } else {
    const isHollow = symbol === "RESTART" || symbol === "FEWER";
    for (const [dx, dy] of SYMBOL_OUTLINES[symbol]) context.lineTo(x + dx, y + dy);
    context.closePath();
    if (isHollow) context.fillStyle = theme.card;
    if (NON_FINITE.includes(symbol)) context.fillStyle = theme.danger;
    context.fill();
    if (isHollow) Object.assign(context, { lineWidth: 1.5 }).stroke();
  }
  context.restore();
}

// Returns the left, top, width and height of a box, which is at least one pixel in each direction.
function boxPixels({ atX, atY }, shape, index) {
  const left = atX(shape.lefts[index]);
  const top = atY(shape.tops[index]);
  const height = atY(shape.bottoms[index]) - top;
  return [left, top, Math.max(1, atX(shape.rights[index]) - left), height ? Math.max(1, height) : 0];
}

const SHAPE_PAINTERS = {
  boxes(paint, shape) {
    const { context, box } = paint;
    if (shape.style === null) return;
    context.fillStyle = colourOf(shape.style);
    context.beginPath();
    for (let index = 0; index < shape.lefts.length; index++) {
      const [left, top, width, height] = boxPixels(paint, shape, index);
      if (left <= box.right && left + width >= box.left) context.rect(left, top, width, height);
    }
    context.fill();
  },

  polyline(paint, shape) {
    const { context, atX, atY } = paint;
    setPen(paint, shape.style, shape.faint);
    context.beginPath();
    shape.x.forEach((x, index) => context[shape.joined[index - 1] ? "lineTo" : "moveTo"](atX(x), atY(shape.y[index])));
    context.stroke();
  },

  markers(paint, shape) {
    const { box, atX, atY } = paint;
    if (shape.symbol === "POINT" && !paint.pen.showsPoints) return;
    setPen(paint, shape.style, false);
    paint.context.globalAlpha = shape.faint ? 0.45 : 1;
    shape.x.forEach((fraction, index) => {
      const x = atX(fraction);
      // A value that is not finite has no height, so its mark stays at the edge.
      const y = NON_FINITE.includes(shape.symbol) ? clamp(atY(shape.y[index]), box.top, box.bottom) : atY(shape.y[index]);
      if (isInside(box, x, y, 0.5)) drawSymbol(paint, shape.symbol, x, y);
    });
  },

  area({ context, atX, atY, pen }, shape) {
    context.fillStyle = colourOf(shape.style);
    context.globalAlpha = (shape.faint ? 0.8 * pen.faintOpacity : 0.85) * shape.strength;
    context.beginPath();
    shape.x.forEach((x, index) => context.lineTo(atX(x), atY(shape.upper[index])));
    for (let index = shape.x.length - 1; index >= 0; index--) context.lineTo(atX(shape.x[index]), atY(shape.lower[index]));
    context.fill();
  },

  shading({ context, atX, box, theme }, shape) {
    context.fillStyle = theme.danger;
    shape.lefts.forEach((left, index) => {
      context.globalAlpha = (isDark() ? 0.2 : 0.13) * shape.strengths[index];
      context.fillRect(atX(left), box.top, atX(shape.rights[index]) - atX(left), box.bottom - box.top);
    });
  },

  barLabels({ context, atX, atY, y, box, theme, texts }, shape) {
    if (Math.abs(y.pixel(2) - y.pixel(1)) < 11) return;
    context.textAlign = "left";
    shape.texts.forEach((text, index) => {
      const left = Math.max(box.left, atX(shape.lefts[index]));
      const width = Math.min(box.right, atX(shape.rights[index])) - left;
      if (width < 34) return;
      context.fillStyle = shape.onPale[index] ? theme.text : TEXT_ON_BARS;
      context.fillText(fitted(context, texts[text], width - 6, false), left + 3, atY(shape.y[index]) + 0.5);
    });
  },

  barCaption({ context, atX, atY, box, theme, texts }, shape) {
    const y = atY(shape.y[0]);
    if (y < box.top || y > box.bottom) return;
    const end = clamp(atX(shape.x[0]), box.left, box.right);
    const [after, inside] = [box.right - end - 6, end - box.left - 12];
    const isAfter = shape.faint || after >= Math.min(inside, context.measureText(texts[shape.text]).width);
    context.fillStyle = isAfter ? theme[shape.faint ? "muted" : "text"] : theme.card;
    context.textAlign = isAfter ? "left" : "right";
    context.fillText(fitted(context, texts[shape.text], isAfter ? after : inside, false), isAfter ? end + 6 : end - 6, y + 0.5);
  },

  lineLabels({ context, atX, atY, theme, texts }, shape) {
    const right = atX(shape.x[0]) - 6;
    let last = Infinity;
    context.textAlign = "right";
    shape.texts.forEach((number, index) => {
      const y = atY(shape.y[index]);
      if (Math.abs(y - last) < 13) return;
      last = y;
      const text = fitted(context, texts[number], right - atX(shape.x[1]) + 6);
      const width = context.measureText(text).width;
      Object.assign(context, { fillStyle: theme.card, globalAlpha: 0.8 }).fillRect(right - width - 2, y - 7, width + 4, 13);
      Object.assign(context, { fillStyle: theme.text, globalAlpha: 1 }).fillText(text, right, y);
    });
  },
};

function isInside(box, x, y, margin = 0) {
  return x >= box.left - margin && x <= box.right + margin && y >= box.top - margin && y <= box.bottom + margin;
}

function drawShapes(paint, shapes) {
  for (const shape of shapes) {
    paint.context.globalAlpha = 1;
    SHAPE_PAINTERS[shape.kind](paint, shape);
  }
}
