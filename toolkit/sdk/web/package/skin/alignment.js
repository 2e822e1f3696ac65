// Views of a face.
import { resample } from "../bindings/resampling.js";
import { WINDOW } from "./bundled.js";
import { minus, plus, scaled, times } from "./points.js";
import { CROP_EYES, MAX_SAMPLES, SIZE } from "./rules.js";

/** @import { Eyes, Picture, Point } from "../api.js" */
/** @import { View } from "../bindings/resampling.js" */

/**
 * The model's input: RGB bytes with the eyes where it expects them. No graph reads beyond its
 * window, so the rest is black.
 * @param {Picture} picture
 * @param {Eyes} eyes
 */
export function align(picture, eyes, most = MAX_SAMPLES) {
  const [[top, bottom], [left, right]] = WINDOW;
  const { origin, step } = viewOf(eyes, CROP_EYES);
  const view = { origin: plus(origin, times(step, { x: left, y: top })), step };
  const part = resample(picture, view, right - left, most, bottom - top);
  const [rgb, length] = [new Uint8Array(3 * SIZE * SIZE), 3 * (right - left)];
  for (let row = 0; row < bottom - top; row++) {
    rgb.set(part.subarray(row * length, (row + 1) * length), 3 * ((top + row) * SIZE + left));
  }
  return rgb;
}

/**
 * The view in which the photo's `eyes` lie at `places`, which are level.
 * @param {Eyes} eyes
 * @param {readonly Point[]} places
 * @returns {View}
 */
export function viewOf({ left, right }, places) {
  const step = scaled(minus(right, left), 1 / (places[1].x - places[0].x));
  return { origin: minus(left, times(step, places[0])), step };
}
