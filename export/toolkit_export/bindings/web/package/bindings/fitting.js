// Fits a photo to a network's picture, as photos/fitting.py does. It needs no DOM.
import { resample } from "./resampling.js";

/** @import { Fit, Picture, Point } from "./api.js" */

/**
 * The picture's point p shows the photo's point origin + step * p.
 * @param {Picture} photo
 * @param {Fit} fit
 * @returns {{ rgb: Uint8Array, origin: Point, step: number }}
 */
export function fitted(photo, { width, height, whole, crop, samples, padding }) {
  const [across, down] = [photo.width / width, photo.height / height];
  const step = whole ? Math.max(across, down) : crop * Math.min(across, down);
  const origin = { x: (photo.width - step * width) / 2, y: (photo.height - step * height) / 2 };
  // A pixel whose centre lies outside the photo is padding.
  const margin = (/** @type {number} */ start, /** @type {number} */ count) =>
    Math.min(Math.max(Math.ceil(-start / step - 0.5), 0), (count - 1) >> 1);
  const [left, top] = [margin(origin.x, width), margin(origin.y, height)];
  const [columns, rows] = [width - 2 * left, height - 2 * top];
  const corner = { x: origin.x + step * left, y: origin.y + step * top };
  const shown = resample(
    photo,
    { origin: corner, step: { x: step, y: 0 } },
    columns,
    samples,
    rows,
  );
  const rgb = new Uint8Array(3 * width * height).fill(padding);
  for (let row = 0; row < rows; row++) {
    const line = shown.subarray(3 * columns * row, 3 * columns * (row + 1));
    rgb.set(line, 3 * (width * (top + row) + left));
  }
  return { rgb, origin, step };
}
