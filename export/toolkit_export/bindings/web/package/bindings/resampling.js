// The one resampler. It needs no DOM.

/** @import { Picture, Point } from "./api.js" */
/** @typedef {{ origin: Point, step: Point }} View Its point p shows the photo's origin + step * p. */

/**
 * A view of `size` columns as RGB bytes. Each pixel is the mean of up to `most` x `most` bilinear
 * samples, 64 x 64 at most, and beyond the photo the edge pixels repeat.
 * @param {Picture} picture
 * @param {View} view
 * @param {number} size
 * @param {number} most
 * @param {number} [rows]
 */
export function resample({ width, height, data }, { origin, step }, size, most, rows = size) {
  const n = Math.min(Math.max(Math.ceil(Math.hypot(step.x, step.y) - 1e-6), 1), most);
  const sums = new Float64Array(3 * size * rows);
  for (let row = 0; row < rows * n; row++) {
    const v = (row + 0.5) / n;
    const [startX, startY] = [origin.x - step.y * v, origin.y + step.x * v];
    for (let column = 0; column < size * n; column++) {
      const u = (column + 0.5) / n;
      const x = Math.min(Math.max(startX + step.x * u - 0.5, 0), width - 1);
      const y = Math.min(Math.max(startY + step.y * u - 0.5, 0), height - 1);
      const left = x | 0;
      const top = y | 0;
      const right = left + 1 < width ? 4 : 0;
      const below = top + 1 < height ? 4 * width : 0;
      const pixel = 3 * (((row / n) | 0) * size + ((column / n) | 0));
      for (let channel = 0; channel < 3; channel++) {
        const i = 4 * (top * width + left) + channel;
        const upper = data[i] + (x - left) * (data[i + right] - data[i]);
        const lower = data[i + below] + (x - left) * (data[i + below + right] - data[i + below]);
        sums[pixel + channel] += upper + (y - top) * (lower - upper);
      }
    }
  }
  const rgb = new Uint8Array(sums.length);
  for (let i = 0; i < rgb.length; i++) rgb[i] = sums[i] / (n * n) + 0.5; // rounds half up
  return rgb;
}
