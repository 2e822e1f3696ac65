// From a photo's pixels to the aligned face that the model may judge.
import { isGrey, retakeAdvice } from "./advice.js";
import { align } from "./alignment.js";
import { eyeDistance } from "./points.js";
import { BLANK, GLANCE, MIN_EYE_DISTANCE, REFUSALS } from "./rules.js";

/** @import { Advice, Picture, Point, Refusal, Refused } from "../api.js" */

/**
 * @param {Picture} picture
 * @param {import("./finding.js").Found | undefined} face
 * @returns {Refused | { refusal?: undefined, image: Uint8Array, advice: Advice[] }}
 */
export function cropFace(picture, face) {
  if (!face) return refused(isGreyscale(thumbnail(picture)) ? "no_colour" : "no_face");
  const holds = (/** @type {Point} */ { x, y }) =>
    x >= 0 && x <= picture.width && y >= 0 && y <= picture.height;
  if (!holds(face.eyes.left) || !holds(face.eyes.right)) return refused("eye_outside");
  if (eyeDistance(face.eyes) < MIN_EYE_DISTANCE) return refused("too_small");
  const image = align(picture, face.eyes);
  const advice = retakeAdvice(image, eyeDistance(face.eyes));
  if (isGreyscale(image) || advice.some(({ reason }) => reason === "no_colour")) {
    return refused("no_colour");
  }
  return face.covered ? refused("cheeks_covered") : { image, advice };
}

/** @param {Refusal["reason"]} reason */
export function refused(reason) {
  return { refusal: { reason, message: REFUSALS[reason] } };
}

/**
 * Grey, and with too much contrast to be merely blank or dark.
 * @param {Uint8Array} rgb
 */
function isGreyscale(rgb) {
  if (!isGrey(rgb)) return false;
  return rgb.reduce((a, b) => Math.max(a, b)) - rgb.reduce((a, b) => Math.min(a, b)) > BLANK;
}

/** @param {Picture} picture */
function thumbnail({ width, height, data }) {
  const rgb = [];
  for (let y = 0; y < height; y += Math.floor(height / GLANCE) + 1) {
    for (let x = 0; x < width; x += Math.floor(width / GLANCE) + 1) {
      rgb.push(...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3));
    }
  }
  return new Uint8Array(rgb);
}
