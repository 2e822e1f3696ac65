// Views of a face.
import { resample } from "../bindings/resampling.js";
import { minus, scaled, times } from "./points.js";
import { CROP_EYES, MAX_SAMPLES, SIZE } from "./rules.js";

/** @import { Eyes, Picture, Point } from "../api.js" */
/** @import { View } from "../bindings/resampling.js" */

/**
 * The model's input: RGB bytes with the eyes where it expects them.
 * @param {Picture} picture
 * @param {Eyes} eyes
 */
export function align(picture, eyes) {
  return resample(picture, viewOf(eyes, CROP_EYES), SIZE, MAX_SAMPLES);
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
