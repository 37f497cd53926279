// The positions and labels of an axis's ticks. A tick is [value, label].

const DAY = 86400;
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

function roundStep(minStep) {
  const least = clamp(minStep, 1e-307, 1e308);
  const exponent = Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${exponent}`)).find((step) => step >= least * (1 - 1e-9));
}

function timeStep(minStep) {
  if (minStep < 1) return roundStep(minStep);
  return TIME_STEPS.find((step) => step >= minStep) ?? roundStep(minStep / DAY) * DAY;
}

function multiples(scale, step, shift = 0) {
  const first = Math.ceil((scale.low + shift) / step - 1e-9);
  const count = Math.floor((scale.high + shift) / step + 1e-9) - first + 1;
  return Array.from({ length: clamp(count, 0, 100) || 0 }, (_, index) => (first + index) * step - shift);
}

function momentTicks(scale, unit, step) {
  return multiples(scale, step, zoneOffset(scale.low, unit)).map((value) => {
    // Across a change of daylight saving, midnight is an hour off.
    const text = momentText(step >= DAY ? value + 3600 : value, unit);
    if (step > 20 * DAY) return [value, text.slice(0, 10)];
    if (step >= DAY || text.endsWith("00:00:00.000")) {
      return [value, `${MONTHS[text.slice(5, 7) - 1]} ${Number(text.slice(8, 10))}`];
    }
    if (step < 1) return [value, text.slice(11)];
    return [value, text.slice(11, step >= 60 ? 16 : 19)];
  });
}

function evenTicks(scale, unit, count) {
  const minStep = ((scale.high / 2 - scale.low / 2) / count) * 2;
  const largest = Math.max(Math.abs(scale.low), Math.abs(scale.high));
  if (isMoment(scale.low, unit) && isMoment(scale.high, unit)) return momentTicks(scale, unit, timeStep(minStep));
  if (unit === "DURATION" && largest < 1e11) {
    const step = timeStep(minStep);
    return multiples(scale, step).map((value) => [value, durationText(value, step)]);
  }
  if (unit === "BYTES") {
    const [size, name] = byteUnit(largest);
    const step = roundStep(minStep / size);
    return multiples(scale, step * size).map((value) => [value, value ? `${tickNumber(value / size, step, 1)} ${name}` : "0"]);
  }
  const step = roundStep(unit === "COUNT" ? Math.max(minStep, 1) : minStep);
  return multiples(scale, step).map((value) => [value, tickNumber(value, step, largest)]);
}

function logTicks(scale, unit, count) {
  const decades = scale.length;
  let digits = [1];
  if (decades * 3 <= count) digits = [1, 2, 5];
  else if (decades * 2 <= count + 1 || decades < 2) digits = [1, 3];
  const stride = roundStep(Math.max(1, decades / count));
  const isPlain = scale.low >= 1e-3 && scale.high < 1e15;
  const ticks = [];
  for (let exponent = Math.floor(scale.origin / stride) * stride; exponent <= scale.origin + decades; exponent += stride) {
    for (const value of digits.map((digit) => Number(`${digit}e${exponent}`))) {
      if (value < scale.low || value > scale.high) continue;
      if (unit === "DURATION") ticks.push([value, durationText(value, Math.min(value, 1))]);
      else ticks.push([value, tickNumber(value, value, isPlain ? Math.max(value, 1e4) : Infinity)]);
    }
  }
  return ticks;
}

// Returns ticks about `spacing` pixels apart, whose labels never touch. `sizeOf` measures a label.
function ticksFor(scale, unit, spacing, sizeOf) {
  const make = (count) => (scale.log && scale.length >= 0.8 ? logTicks : evenTicks)(scale, unit, count);
  const fitting = Math.abs(scale.end - scale.start) / spacing;
  let count = Math.max(3, Math.floor(Math.min(fitting, 6 + fitting / 4)));
  if (make(count).length < 3) count = Math.floor(count * 1.5) + 1;
  for (; count > 1; count--) {
    const ticks = make(count);
    const touches = ([value, label], index) =>
      Math.abs(scale.pixel(value) - scale.pixel(ticks[index][0])) < (sizeOf(label) + sizeOf(ticks[index][1])) / 2;
    if (!ticks.slice(1).some(touches)) return ticks;
  }
  return make(1).slice(0, 1);
}

// Returns those of the given ticks that are in view and at least `gap` pixels apart.
function spacedTicks(scale, ticks, gap) {
  let last = Infinity;
  return ticks.filter(([value]) => {
    if (value < scale.low || value > scale.high || Math.abs(scale.pixel(value) - last) < gap) return false;
    last = scale.pixel(value);
    return true;
  });
}
