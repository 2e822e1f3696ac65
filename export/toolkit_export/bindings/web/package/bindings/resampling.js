// The one resampler. It needs no DOM.

/** @import { PictureInParts } from "../engine/pixels.js" */
/** @import { Picture, Point } from "./api.js" */
/**
 * @typedef {object} View Its point p shows the photo's origin + step * p.
 * @property {Point} origin
 * @property {Point} step
 * @property {boolean} [rough] Samples over a pixel apart are the pixels in which they fall.
 */

/**
 * A view of `size` columns as RGB bytes. Each pixel is the mean of up to `most` x `most` bilinear
 * samples, 64 x 64 at most, and beyond the photo the edge pixels repeat.
 * @param {PictureInParts} picture
 * @param {View} view
 * @param {number} size
 * @param {number} most
 * @param {number} [rows]
 */
export function resample(picture, { origin, step, rough }, size, most, rows = size) {
  const wanted = Math.max(Math.ceil(Math.hypot(step.x, step.y) - 1e-6), 1);
  const [n, isRough] = [Math.min(wanted, most), rough && wanted > most];
  const start = 0.5 / n + (isRough ? 1e-5 : 0); // off the edges, where rounding would decide
  const add = isRough ? addNearest : addBilinear;
  const [rgb, sums] = [new Uint8Array(3 * size * rows), new Float64Array(3 * size)];
  /** @type {(u: number, v: number) => Point} */
  const at = (u, v) => ({
    x: origin.x + step.x * u - step.y * v,
    y: origin.y + step.y * u + step.x * v,
  });
  // A level, rough view skips most of the photo's rows, so it asks for them one by one.
  const corners = [at(0, 0), at(size, 0), at(0, rows), at(size, rows)];
  const all = isRough && !step.y ? undefined : partAround(picture, corners, 0.5);
  for (let row = 0; row < rows; row++) {
    for (let line = 0; line < n; line++) {
      const v = start + row + line / n;
      const part = all ?? partAround(picture, [at(0, v), at(size, v)], 0);
      for (let sample = 0; sample < n; sample++) {
        const { x, y } = at(start + sample / n, v);
        add(part, { x: x - part.x, y: y - part.y }, step, sums);
      }
    }
    // Storing cuts off the fraction, so this rounds half up.
    for (let i = 0; i < sums.length; i++) rgb[row * sums.length + i] = sums[i] / (n * n) + 0.5;
    sums.fill(0);
  }
  return rgb;
}

/**
 * Pixels that hold all that lies within `reach` of the box around some points.
 * @param {PictureInParts} picture
 * @param {Point[]} points
 * @param {number} reach
 */
function partAround(picture, points, reach) {
  const { width, height, part } = picture;
  if (!part) return { x: 0, y: 0, width, height, data: picture.data };
  /** @type {(values: number[], count: number) => number[]} The first pixel and the last. */
  const ends = (values, count) =>
    [Math.min(...values) - reach, Math.max(...values) + reach].map((v) => held(v, count - 1) | 0);
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [[x, right], [y, bottom]] = [ends(xs, width), ends(ys, height)];
  return part({ x, y, width: right + 1 - x, height: bottom + 1 - y });
}

/**
 * Adds one sample to each pixel of a row.
 * @typedef {(picture: Picture, first: Point, step: Point, sums: Float64Array) => void} Add
 */

/** @type {Add} */
function addNearest({ width, height, data }, { x, y }, step, sums) {
  for (let to = 0; to < sums.length; to += 3, x += step.x, y += step.y) {
    const from = 4 * ((held(y, height - 1) | 0) * width + (held(x, width - 1) | 0));
    sums[to] += data[from];
    sums[to + 1] += data[from + 1];
    sums[to + 2] += data[from + 2];
  }
}

/** @type {Add} */
function addBilinear({ width, height, data }, { x, y }, step, sums) {
  for (let to = 0; to < sums.length; to += 3, x += step.x, y += step.y) {
    const column = held(x - 0.5, width - 1);
    const row = held(y - 0.5, height - 1);
    const left = column | 0;
    const top = row | 0;
    const a = 4 * (top * width + left);
    const b = left + 1 < width ? a + 4 : a;
    const c = top + 1 < height ? a + 4 * width : a;
    const d = b + c - a;
    const ofD = (column - left) * (row - top);
    const ofB = column - left - ofD;
    const ofC = row - top - ofD;
    const ofA = 1 - ofB - ofC - ofD;
    sums[to] += ofA * data[a] + ofB * data[b] + ofC * data[c] + ofD * data[d];
    sums[to + 1] += ofA * data[a + 1] + ofB * data[b + 1] + ofC * data[c + 1] + ofD * data[d + 1];
    sums[to + 2] += ofA * data[a + 2] + ofB * data[b + 2] + ofC * data[c + 2] + ofD * data[d + 2];
  }
}

/** @type {(value: number, last: number) => number} */
const held = (value, last) => Math.min(Math.max(value, 0), last);
