// Text and swatches in the page. Text is only ever set as text, never as HTML.
// A label is a string, or a list of spans [text, script, isItalic] if the user wrote math in it.

const isDark = () => document.documentElement.classList.contains("dark");
const colourOf = (style) => STYLES[style][isDark() ? "dark" : "light"];
const spansOf = (label) => (typeof label === "string" ? [[label, "", false]] : label);
const plainText = (label) => spansOf(label).map(([text]) => text).join("");

function addElement(parent, tag, className = "", label = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  addLabel(element, label);
  return element;
}

function addLabel(element, label) {
  for (const [text, script, isItalic] of spansOf(label)) {
    const tags = [...script].map((sign) => (sign === "^" ? "sup" : "sub")).concat(isItalic ? ["i"] : []);
    const inner = tags.reduce((parent, tag) => parent.appendChild(document.createElement(tag)), element);
    if (text) inner.append(text);
  }
}

// Gives a swatch the colour and the dashes of its style. One without a style stands for shading.
function paintSwatch(swatch) {
  const style = swatch.dataset.style;
  if (style === undefined) {
    swatch.style.setProperty("--paint", "color-mix(in srgb, var(--danger) 18%, transparent)");
    return;
  }
  const dashes = swatch.classList.contains("filled") ? [] : STYLES[style].dashes;
  let end = 0;
  const stops = dashes.map((length, index) => {
    const start = end;
    end += length * 0.7;
    return `${index % 2 ? "transparent" : colourOf(style)} ${start}px ${end}px`;
  });
  swatch.classList.toggle("dashed", dashes.length > 0);
  swatch.style.setProperty("--paint", dashes.length ? `repeating-linear-gradient(90deg, ${stops})` : colourOf(style));
}

function makeSwatch(style, isFilled = false) {
  const swatch = document.createElement("span");
  swatch.className = isFilled || style === null ? "swatch filled" : "swatch";
  if (style !== null) swatch.dataset.style = style;
  paintSwatch(swatch);
  return swatch;
}

// Shortens a text in its middle, or at its end, until it fits.
function fitted(context, text, width, keepsEnd = true) {
  const full = context.measureText(text).width;
  if (full <= width) return text;
  for (let count = Math.floor((text.length * width) / full); count > 1; count--) {
    const tail = keepsEnd ? count >> 1 : 0;
    const shorter = `${text.slice(0, count - tail)}…${text.slice(text.length - tail)}`;
    if (context.measureText(shorter).width <= width) return shorter;
  }
  return "";
}
