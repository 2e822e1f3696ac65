// Reasons to retake a photo, from its aligned crop's RGB bytes.
import * as rules from "./rules.js";
import { SIZE } from "./rules.js";

/** @import { Advice } from "../api.js" */

const FACE = pixelsIn(rules.FACE_ROWS, rules.FACE_COLUMNS);

/**
 * Darkness is judged by the brightest parts of the face, never by its mean, which would take dark
 * skin for a bad photo.
 * @param {Uint8Array} crop
 * @param {number} eyeDistance
 * @returns {Advice[]}
 */
export function retakeAdvice(crop, eyeDistance) {
  const face = FACE.flatMap((pixel) => [crop[3 * pixel], crop[3 * pixel + 1], crop[3 * pixel + 2]]);
  const dark = share(face, (most) => most >= rules.LIT_LEVEL) < rules.MIN_LIT_SHARE;
  const clipped = share(face, (most) => most >= rules.CLIPPED_LEVEL) > rules.MAX_CLIPPED_SHARE;
  const applies = {
    too_dark: dark,
    clipped,
    no_colour: !dark && (isGrey(face) ? !clipped : isToned(crop)),
    too_small: eyeDistance < rules.MIN_EYE_DISTANCE,
  };
  return rules.ADVICE.filter(({ reason }) => applies[reason]);
}

/**
 * Whether next to none of the pixels have a colour.
 * @param {ArrayLike<number>} rgb
 */
export function isGrey(rgb) {
  const coloured = share(rgb, (most, least) => most - least >= rules.COLOURED_SPREAD);
  return coloured < rules.MIN_COLOURED_SHARE;
}

/**
 * The share of pixels whose largest and smallest channels pass a test.
 * @param {ArrayLike<number>} rgb
 * @param {(most: number, least: number) => boolean} test
 */
function share(rgb, test) {
  let count = 0;
  for (let i = 0; i < rgb.length; i += 3) {
    const most = Math.max(rgb[i], rgb[i + 1], rgb[i + 2]);
    if (test(most, Math.min(rgb[i], rgb[i + 1], rgb[i + 2]))) count++;
  }
  return count / (rgb.length / 3);
}

/**
 * Whether the crop has next to no colour beyond what its brightness explains, as in sepia.
 * @param {Uint8Array} crop
 */
function isToned(crop) {
  const brightness = new Uint8Array(SIZE * SIZE).map(
    (_, i) => (299 * crop[3 * i] + 587 * crop[3 * i + 1] + 114 * crop[3 * i + 2]) / 1000,
  );
  const counts = new Uint32Array(256);
  for (const tone of brightness) counts[tone]++;
  const own = [0, 2].map((channel) => {
    const tint = new Float64Array(SIZE * SIZE).map((_, i) => crop[3 * i + channel] - brightness[i]);
    const sums = new Float64Array(256);
    for (let i = 0; i < tint.length; i++) sums[brightness[i]] += tint[i];
    return tint.map((value, i) => value - sums[brightness[i]] / counts[brightness[i]]);
  });
  const limit = Math.min(rules.MIN_OWN_COLOUR, rules.MIN_OWN_COLOUR_SHARE * mean(brightness, FACE));
  return (
    counts.filter(Boolean).length >= rules.MIN_TONES &&
    strength(own, [0, SIZE], [0, SIZE], rules.CROP_BLOCK) < limit &&
    strength(own, rules.FACE_ROWS, rules.FACE_COLUMNS, rules.FACE_BLOCK) < rules.MIN_OWN_COLOUR
  );
}

/**
 * The root mean square of the tints in a region, once averaged over squares.
 * @param {Float64Array[]} tints
 * @param {number[]} rows
 * @param {number[]} columns
 * @param {number} block
 */
function strength(tints, rows, columns, block) {
  const square = pixelsIn([0, block], [0, block]);
  const corners = pixelsIn(rows, columns, block);
  let sum = 0;
  for (const corner of corners) {
    for (const tint of tints) sum += mean(tint.subarray(corner), square) ** 2;
  }
  return Math.sqrt(sum / corners.length);
}

/**
 * @param {ArrayLike<number>} values
 * @param {number[]} pixels
 */
function mean(values, pixels) {
  return pixels.reduce((sum, pixel) => sum + values[pixel], 0) / pixels.length;
}

/**
 * @param {number[]} rows The first, and the one past the last.
 * @param {number[]} columns
 */
function pixelsIn([top, bottom], [left, right], stride = 1) {
  const pixels = [];
  for (let row = top; row < bottom; row += stride) {
    for (let column = left; column < right; column += stride) pixels.push(row * SIZE + column);
  }
  return pixels;
}
