// Numbers, durations and times, written as tbdesk/charts/numbers.py writes them.

const SUFFIXES = [[1e12, "T"], [1e9, "B"], [1e6, "M"], [1e3, "k"]];
const TIME_UNITS = [[86400, "d"], [3600, "h"], [60, "min"]];
const BYTE_UNITS = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"]];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const trimmed = (digits) => (digits.includes(".") ? digits.replace(/\.?0*$/, "") : digits);
const decimalsFor = (step) => clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 20);
const withCommas = (digits) => digits.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
const byteUnit = (size) => BYTE_UNITS.find(([unit]) => Math.abs(size) >= unit) ?? [1, "B"];

function scientific(value, decimals) {
  const [mantissa, exponent] = value.toExponential(Math.min(decimals, 16)).split("e");
  return `${trimmed(mantissa)}e${Number(exponent)}`;
}

function tickNumber(value, step, largest) {
  if (value === 0) return "0";
  if (largest < 1e-3 || largest >= 1e15) {
    return scientific(value, decimalsFor(step / 10 ** Math.floor(Math.log10(Math.abs(value)) + 1e-9)));
  }
  if (largest < 1e4) return trimmed(value.toFixed(decimalsFor(step)));
  for (const [size, suffix] of SUFFIXES) {
    const decimals = decimalsFor(step / size);
    if (Math.abs(value) >= size && decimals <= 2) return trimmed((value / size).toFixed(decimals)) + suffix;
  }
  return withCommas(trimmed(value.toFixed(decimalsFor(step))));
}

function valueText(value, digits = 7) {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e15) return withCommas(value.toFixed(0));
  if (size < 1e-3 || size >= 1e7) return scientific(value, digits - 1);
  const text = value.toFixed(Math.max(0, digits - 1 - Math.floor(Math.log10(size))));
  return withCommas(digits >= 7 ? trimmed(text) : text);
}

function durationText(seconds, step = 0.001) {
  if (!(Math.abs(seconds) < 1e11)) return `${valueText(seconds)} s`;
  const parts = [];
  let rest = Number(Math.abs(seconds).toFixed(decimalsFor(step)));
  for (const [size, name] of TIME_UNITS) {
    if (rest >= size) parts.push(`${valueText(Math.floor(rest / size))} ${name}`);
    rest %= size;
  }
  if (rest) parts.push(`${trimmed(rest.toFixed(decimalsFor(step)))} s`);
  return parts.length ? (seconds < 0 ? "-" : "") + parts.join(" ") : "0";
}

function isMoment(seconds, unit) {
  return (unit === "CLOCK" || unit === "DATE") && seconds >= 0 && seconds < 2e11;
}

// A clock time is in the reader's time zone. A date is as its log states it.
function zoneOffset(seconds, unit) {
  return unit === "CLOCK" ? -60 * new Date(seconds * 1000).getTimezoneOffset() : 0;
}

// Returns text such as `2024-03-01 14:05:00.000`.
function momentText(seconds, unit) {
  return new Date(Math.round((seconds + zoneOffset(seconds, unit)) * 1000)).toISOString().replace("T", " ").slice(0, 23);
}

function positionText(value, unit) {
  if (isMoment(value, unit)) return momentText(value, unit).slice(0, 19);
  if (unit === "BYTES" && Number.isFinite(value) && value) {
    const [size, name] = byteUnit(value);
    return `${Number((value / size).toPrecision(6))} ${name}`;
  }
  return unit === "DURATION" ? durationText(value) : valueText(value);
}
