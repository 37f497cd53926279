// Reads the charts' data, which tbdesk/report/packing.py wrote into the page.

const STYLES = JSON.parse(document.getElementById("styles").textContent);
const DOUBLE = 1;
const DIFFERENCES = 2;

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The first bytes of all numbers come first, then their second bytes, and so on.
function numbersFrom(planes, start, length, Type) {
  const size = Type.BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(length * size);
  for (let plane = 0; plane < size; plane++) {
    for (let index = 0; index < length; index++) bytes[index * size + plane] = planes[start + plane * length + index];
  }
  return new Type(bytes.buffer);
}

async function unpackedArrays({ lengths, bytes }) {
  const planes = await inflated(bytes);
  const directory = numbersFrom(planes, 0, lengths[0], Int32Array);
  const pools = [
    numbersFrom(planes, 4 * lengths[0], lengths[1], Float32Array),
    numbersFrom(planes, 4 * (lengths[0] + lengths[1]), lengths[2], Float64Array),
  ];
  const starts = [0, 0];
  const arrays = [];
  for (let entry = 0; entry < directory.length; entry += 2) {
    const pool = directory[entry] & DOUBLE;
    let array = pools[pool].subarray(starts[pool], starts[pool] + directory[entry + 1]);
    starts[pool] += array.length;
    if (directory[entry] & DIFFERENCES) {
      array = Float64Array.from(array);
      for (let index = 1; index < array.length; index++) array[index] += array[index - 1];
    }
    arrays.push(array);
  }
  return arrays;
}

// Gives each line and shape its arrays as properties.
async function unpack(figure) {
  const arrays = await unpackedArrays(figure.packed);
  for (const layer of figure.layers) {
    for (const list of ["lines", "background", "shapes", "marks"]) {
      layer[list] ??= [];
      for (const item of layer[list]) {
        for (const [name, number] of Object.entries(item.arrays)) item[name] = arrays[number];
      }
    }
  }
  figure.texts = figure.packed.texts;
  delete figure.packed;
}
