// The one resampler. It needs no DOM.

/** @import { PictureInParts } from "../engine/pixels.js" */
/** @import { Picture, Point } from "./api.js" */
/**
 * @typedef {object} View Its point p shows the photo's origin + step * p.
 * @property {Point} origin
 * @property {Point} step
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
export function resample(picture, { origin, step }, size, most, rows = size) {
  const wanted = Math.max(Math.ceil(Math.hypot(step.x, step.y) - 1e-6), 1);
  const n = Math.min(wanted, most);
  const start = 0.5 / n;
  const [rgb, sums] = [new Uint8Array(3 * size * rows), new Float64Array(3 * size)];
  /** @type {(u: number, v: number) => Point} */
  const at = (u, v) => ({
    x: origin.x + step.x * u - step.y * v,
    y: origin.y + step.y * u + step.x * v,
  });
  // A level view from afar skips most of the photo's rows, so it asks for them one by one.
  const corners = [at(0, 0), at(size, 0), at(0, rows), at(size, rows)];
  const all = wanted > 2 * n && !step.y ? undefined : partAround(picture, corners);
  for (let row = 0; row < rows; row++) {
    for (let line = 0; line < n; line++) {
      const v = start + row + line / n;
      const part = all ?? partAround(picture, [at(0, v), at(size, v)]);
      for (let sample = 0; sample < n; sample++) {
        const { x, y } = at(start + sample / n, v);
        addSamples(part, { x: x - part.x, y: y - part.y }, step, sums);
      }
    }
    // Storing cuts off the fraction, so this rounds half up.
    for (let i = 0; i < sums.length; i++) rgb[row * sums.length + i] = sums[i] / (n * n) + 0.5;
    sums.fill(0);
  }
  return rgb;
}

/**
 * The pixels that samples read in the box around some points.
 * @param {PictureInParts} picture
 * @param {Point[]} points
 */
function partAround(picture, points) {
  const { width, height, part } = picture;
  if (!part) return { x: 0, y: 0, width, height, data: picture.data };
  /** @type {(values: number[], count: number) => number[]} The first pixel and the last. */
  const ends = (values, count) =>
    [Math.min(...values) - 0.5, Math.max(...values) + 0.5].map((v) => held(v, count - 1) | 0);
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [[x, right], [y, bottom]] = [ends(xs, width), ends(ys, height)];
  return part({ x, y, width: right + 1 - x, height: bottom + 1 - y });
}

/**
 * Adds one sample to each pixel of a row.
 * @param {Picture} picture
 * @param {Point} first
 * @param {Point} step
 * @param {Float64Array} sums
 */
function addSamples({ width, height, data }, { x, y }, step, sums) {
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
