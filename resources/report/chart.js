// One chart: its card, its zoom, and what is drawn over it. Only the charts near the view hold a picture.

const PRINT_WIDTHS = { half: 400, full: 820 };
const FULL_WIDTH_ON_PAPER = '.large, [data-columns="1"] > *, [data-columns="2"]:not(.facets) > :last-child:nth-child(odd)';
const PRINT_DENSITY = 2.5;
const MAX_SHARP_PRINTS = 150; // All pictures are in memory at once.

const charts = [];

class Chart {
  constructor(card, figure) {
    Object.assign(this, { card, figure, frame: null, pointer: null, isReady: false, isNearView: false });
    this.zoom = { x: null, y: null };
    this.holdsY = figure.holdsY;
    this.hiddenLayers = new Set();
    this.canZoom = !figure.x.ticks;
    this.buildCard();
    listenForGestures(this);
    charts.push(this);
  }

  buildCard() {
    const { card, figure } = this;
    const caption = addElement(card, "figcaption");
    addElement(caption, "span", "title", figure.title);
    this.resetButton = Object.assign(addElement(caption, "button", "reset", "Reset zoom"), { hidden: true });
    this.resetButton.addEventListener("click", () => this.fit());
    this.sizeButton = addElement(caption, "button", "resize", "Enlarge");
    this.sizeButton.addEventListener("click", () => this.setLarge(!card.classList.contains("large")));
    if (figure.subtitle) addElement(card, "p", "", figure.subtitle);
    if (figure.legend.length) this.buildLegend(addElement(card, "div", "legend"));
    for (const note of figure.notes) addElement(card, "p", "note", note);
    const body = addElement(card, "div", "body");
    const yLabel = plainText(figure.y.label);
    const isInTitle = plainText(figure.title).includes(yLabel) && !figure.y.ticks;
    if (yLabel && (figure.y.isNamed || !(isInTitle || figure.y.rows))) addElement(body, "p", "y-label", figure.y.label);
    this.plot = Object.assign(addElement(body, "div", "plot"), { tabIndex: 0 });
    this.plot.setAttribute("role", "img");
    this.plot.setAttribute("aria-label", `Chart of ${plainText(figure.title) || yLabel}`);
    this.plot.style.setProperty("--height", `${figure.height}px`);
    this.canvas = addElement(this.plot, "canvas");
    this.overlay = addElement(this.plot, "canvas", "overlay");
    this.canvas.width = this.overlay.width = 0;
    if (plainText(figure.x.label)) addElement(card, "p", "x-label", figure.x.label);
  }

  buildLegend(legend) {
    for (const { label, style, filled, layer } of this.figure.legend) {
      const entry = addElement(legend, layer === null ? "span" : "button");
      entry.append(makeSwatch(style, filled));
      addElement(entry, "span", "", label);
      if (layer === null) continue;
      entry.setAttribute("aria-pressed", "true");
      entry.addEventListener("click", () => {
        const isOff = entry.classList.toggle("off");
        entry.setAttribute("aria-pressed", String(!isOff));
        this.hiddenLayers[isOff ? "add" : "delete"](this.figure.layers[layer]);
        this.draw();
      });
    }
  }

  get layers() {
    return this.figure.layers.filter((layer) => !this.hiddenLayers.has(layer) && !switchedOff.has(layer.key));
  }

  // A y axis fits the lines in view, unless the reader or the report's author has set it.
  ranges(layers) {
    const { figure, zoom } = this;
    const x = zoom.x ?? figure.x.first;
    const hasOnlyLines = figure.layers.every((layer) => !layer.shapes.length) && !figure.y.rows && !figure.y.ticks;
    const isChanged = zoom.x || layers.length < figure.layers.length;
    const rangeOf = (axis, onRight) => {
      if (this.holdsY) return axis.first;
      const own = layers.filter((layer) => Boolean(layer.onRight) === onRight);
      return (hasOnlyLines && isChanged && rangeOfLines(own, axis, x)) || axis.whole;
    };
    const y = zoom.y ?? rangeOf(figure.y, false);
    return { x, y, right: figure.right && rangeOf(figure.right, true), marksBeyond: this.holdsY && !zoom.y };
  }

  paint(size) {
    const layers = this.layers;
    this.frame = paintPlot(this.canvas, this.figure, layers, this.ranges(layers), size);
  }

  get size() {
    return { width: this.plot.clientWidth, height: this.plot.clientHeight, density: devicePixelRatio };
  }

  draw() {
    this.resetButton.hidden = !(this.zoom.x || this.zoom.y || this.holdsY !== this.figure.holdsY);
    if (isPrinting) return;
    this.overlay.width = 0;
    if (this.isReady && this.isNearView) {
      this.paint(this.size);
    } else {
      this.canvas.width = 0;
      this.frame = null;
    }
  }

  // The browser has not laid out the paper yet, so the picture gets a fixed size and is then scaled.
  drawForPrint() {
    const isFull = this.card.matches(FULL_WIDTH_ON_PAPER);
    const density = charts.length > MAX_SHARP_PRINTS ? 1 : PRINT_DENSITY;
    if (this.isReady) this.paint({ width: PRINT_WIDTHS[isFull ? "full" : "half"], height: this.figure.height, density });
  }

  // Keeps a range inside the data. Returns null if it covers all of them.
  within(range, axis) {
    const whole = new Scale(axis.whole, axis.log);
    const [low, high] = range.map((value) => whole.pixel(value));
    if (!(high - low < 0.9999)) return null;
    const start = clamp(low, 0, 1 - (high - low));
    return start === low ? range : whole.between(start, start + high - low);
  }

  zoomTo(x, y) {
    this.endHover();
    if (!this.canZoom || !isResolvable(x) || (y && !isResolvable(y))) return;
    this.zoom.y = y && this.within(y, this.figure.y);
    for (const chart of this.linkedCharts) {
      chart.zoom.x = this.within(x, this.figure.x);
      chart.draw();
    }
  }

  get linkedCharts() {
    const { link, x } = this.figure;
    const section = this.card.closest("section");
    const isLinked = ({ figure, card }) =>
      figure.link === link && figure.x.log === x.log && figure.x.unit === x.unit && section.contains(card);
    return link === null ? [this] : charts.filter(isLinked);
  }

  zoomAt(pivot, factor) {
    const { x } = this.frame;
    this.zoomTo(x.between(pivot + (x.start - pivot) / factor, pivot + (x.end - pivot) / factor), this.zoom.y);
  }

  pan({ x, y }, right, down) {
    this.zoomTo(x.between(x.start - right, x.end - right), this.zoom.y && y.between(y.start - down, y.end - down));
  }

  // Goes back to the first view. From there, it also shows the values beyond a y range that was set.
  fit() {
    this.endHover();
    this.holdsY = this.figure.holdsY && Boolean(this.zoom.x || this.zoom.y || !this.holdsY);
    for (const chart of this.linkedCharts) {
      chart.zoom = { x: null, y: null };
      chart.draw();
    }
  }

  setLarge(isLarge) {
    this.endHover();
    this.card.classList.toggle("large", isLarge);
    this.sizeButton.textContent = isLarge ? "Shrink" : "Enlarge";
    this.card.scrollIntoView({ block: "nearest" });
  }

  // Clears the overlay, and draws the highlighted line on it. Returns its context.
  drawHighlight() {
    const { frame, figure } = this;
    const context = preparedContext(this.overlay, this.size, frame.theme);
    const layers = this.layers;
    const own = layers.filter((layer) => highlightedKey !== null && layer.key === highlightedKey);
    if (own.length < layers.length) {
      context.save();
      clipTo(context, frame.box);
      const bold = { ...frame, pen: { ...frame.pen, width: frame.pen.width + 1.3, opacity: 1, isBold: true } };
      for (const layer of own) drawLayer(paintFor(bold, figure, layer, context), layer);
      context.restore();
    }
    return context;
  }

  hover(pointer, isTouch = false) {
    const { frame, figure } = this;
    if (!isInside(frame.box, pointer.x, pointer.y, 8)) return this.endHover();
    const pick = figure.details && pickAt(frame, figure, this.layers, pointer.x, pointer.y);
    const found = !figure.details && samplesAt(frame, this.layers, pointer.x, pointer.y);
    if (!pick && !found) this.endHover();
    this.pointer = pointer;
    if (!pick && !found) return;
    highlight((pick || found.nearest).layer.key);
    const context = this.drawHighlight();
    readout.replaceChildren();
    if (pick) {
      clipTo(context, frame.box);
      if (pick.box) Object.assign(context, { strokeStyle: frame.theme.text, lineWidth: 1.5 }).strokeRect(...pick.box);
      fillReadoutWithDetails(figure, pick.details);
    } else {
      this.drawCrosshair(context, found);
      fillReadoutWithSamples(figure, found);
    }
    const bounds = this.plot.getBoundingClientRect();
    placeReadout(bounds.left + pointer.x, bounds.top + pointer.y, isTouch);
  }

  drawCrosshair(context, { samples, nearest }) {
    const { box, theme, x, y, right } = this.frame;
    const column = Math.round(x.pixel(nearest.x)) + 0.5;
    context.setLineDash([3, 3]);
    context.beginPath();
    context.moveTo(column, box.top);
    context.lineTo(column, box.bottom);
    if (isInside(box, column, box.top, 1)) Object.assign(context, { strokeStyle: theme.muted, lineWidth: 1 }).stroke();
    for (const sample of samples.length > 30 ? [nearest] : samples.filter((one) => !one.isAbsent)) {
      const place = [x.pixel(sample.x), (sample.layer.onRight ? right : y).pixel(sample.drawn)];
      if (!isInside(box, ...place, 1)) continue;
      fillDot(Object.assign(context, { fillStyle: theme.card }), ...place, 4.5);
      fillDot(Object.assign(context, { fillStyle: colourOf(sample.layer.style) }), ...place, 3.5);
    }
  }

  showSelection({ left, right, top, bottom }) {
    this.endHover();
    const context = preparedContext(this.overlay, this.size, this.frame.theme);
    context.fillStyle = context.strokeStyle = this.frame.theme.accent;
    context.strokeRect(left, top, right - left, bottom - top);
    Object.assign(context, { globalAlpha: 0.12 }).fillRect(left, top, right - left, bottom - top);
  }

  endHover() {
    this.pointer = null;
    readout.hidden = true;
    highlight(null);
    this.overlay.width = 0;
  }
}
