// The mapping between an axis's values and its pixels.

const MAX_PIXEL = 1e7;

class Scale {
  constructor([low, high], log, start = 0, end = 1) {
    Object.assign(this, { low, high, log, start, end });
    // Linear scales compute with halved values, so that the widest ranges do not overflow.
    this.origin = log ? Math.log10(low) : low / 2;
    this.length = (log ? Math.log10(high) : high / 2) - this.origin;
  }

  // Returns NaN for a value that the axis cannot show.
  pixel(value) {
    const position = this.log ? Math.log10(value) : value / 2;
    if (!Number.isFinite(position)) return NaN;
    return clamp(this.start + ((position - this.origin) / this.length) * (this.end - this.start), -MAX_PIXEL, MAX_PIXEL);
  }

  value(pixel) {
    const position = this.origin + ((pixel - this.start) / (this.end - this.start)) * this.length;
    return clamp(this.log ? 10 ** position : position * 2, -Number.MAX_VALUE, Number.MAX_VALUE);
  }

  between(first, second) {
    return [this.value(first), this.value(second)].sort((a, b) => a - b);
  }

  // Returns a function from a fraction of `range` to a pixel. Shapes are stored as such fractions.
  forFractionsOf(range) {
    const pixelOf = (value) => ((this.log ? Math.log10(value) : value / 2) - this.origin) / this.length;
    const [low, high] = range.map((value) => this.start + pixelOf(value) * (this.end - this.start));
    return (fraction) => clamp(low + fraction * (high - low), -MAX_PIXEL, MAX_PIXEL);
  }
}

function isResolvable([low, high]) {
  return high / 2 - low / 2 > Math.max(Math.abs(low) * 1e-13, Math.abs(high) * 1e-13, 1e-300);
}

// Returns the index of the first element that is not below `value`.
function search(sorted, value) {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
