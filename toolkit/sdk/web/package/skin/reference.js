// A surface of known colour in a photo, and the patch of it that the graph is shown.
import { resample } from "../bindings/resampling.js";
import { labOf, vectorOf } from "./colour.js";
import { distance, eyeDistance, midpoint, minus, plus, times } from "./points.js";
import * as rules from "./rules.js";
import { PATCH_SIDE, PATCH_SQUARES } from "./rules.js";

/** @import { Eyes, Picture, Rectangle, Reference, Refusal } from "../api.js" */

/**
 * A plain copy with its colour filled in. What is wrong here is the caller's mistake, not the photo's.
 * @param {Reference} reference
 * @returns {Required<Reference>}
 */
export function checkedReference({ x, y, width, height, lab = labOf(rules.PAPER_LAB) }) {
  if (![x, y, width, height].every(Number.isFinite)) {
    throw new TypeError("Give the reference as { x, y, width, height }, in pixels.");
  }
  if (Math.min(width, height) <= 0) {
    throw new RangeError(`The reference is ${width} x ${height} pixels. Give both above 0.`);
  }
  if (!(lab && vectorOf(lab).every(Number.isFinite))) {
    throw new TypeError("Give the reference's lab as { l, a, b }, or leave it out for paper.");
  }
  const chroma = Math.hypot(lab.a, lab.b);
  if (lab.l < rules.MIN_REFERENCE_LIGHTNESS || lab.l > 100 || chroma > rules.MAX_REFERENCE_CHROMA) {
    throw new RangeError(
      `The reference's colour has L* ${lab.l} and chroma ${chroma.toFixed(1)}. Use a surface with ` +
        `L* from ${rules.MIN_REFERENCE_LIGHTNESS} to 100 and chroma up to ` +
        `${rules.MAX_REFERENCE_CHROMA}, such as a grey card.`,
    );
  }
  return { x, y, width, height, lab: labOf(vectorOf(lab)) };
}

/**
 * Why a rectangle cannot serve, whatever it shows.
 * @param {Picture} picture
 * @param {Rectangle} rectangle
 * @param {Eyes} eyes
 * @returns {Refusal["reason"] | undefined}
 */
export function whyMisplaced(picture, { x, y, width, height }, eyes) {
  if (Math.min(x, y) < 0 || x + width > picture.width || y + height > picture.height) {
    return "reference_outside";
  }
  if (Math.min(width, height) < rules.MIN_REFERENCE_SIDE) return "reference_too_small";
  const drop = times(minus(eyes.right, eyes.left), { x: 0, y: rules.FACE_DROP });
  const middle = plus(midpoint(eyes), drop);
  const nearest = {
    x: Math.min(Math.max(middle.x, x), x + width),
    y: Math.min(Math.max(middle.y, y), y + height),
  };
  const onFace = distance(nearest, middle) < rules.FACE_RADIUS * eyeDistance(eyes);
  return onFace ? "reference_on_face" : undefined;
}

/**
 * The largest squares that the rectangle holds, at its start, middle and end, as RGB bytes.
 * @param {Picture} picture
 * @param {Rectangle} rectangle
 */
export function cutPatch(picture, { x, y, width, height }) {
  const side = Math.min(width, height);
  const step = { x: side / PATCH_SIDE, y: 0 };
  const squares = Array.from({ length: PATCH_SQUARES }, (_, index) => {
    const share = index / (PATCH_SQUARES - 1);
    const origin = { x: x + share * (width - side), y: y + share * (height - side) };
    return [...resample(picture, { origin, step }, PATCH_SIDE, rules.PATCH_SAMPLES)];
  });
  return new Uint8Array(squares.flat());
}
