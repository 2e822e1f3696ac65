// The colour bar, which is the slider's track. The graph builds the same one.
import { FIXED_BAR_LENGTH } from "./bundled.js";
import { labOf, vectorOf } from "./colour.js";
import { difference, interpolated, sum } from "./matrices.js";
import * as rules from "./rules.js";
import { BAR_SIGMAS, BAR_STEPS, SKIN_L } from "./rules.js";

/** @import { Numbers } from "./matrices.js" */

const LEAST = [SKIN_L, rules.SKIN_LEAST_A, rules.SKIN_LEAST_B];
const MOST = [SKIN_L, rules.SKIN_MOST_A, rules.SKIN_MOST_B];

/** @type {(from: Numbers, direction: Numbers, distance: number) => Numbers} */
const along = (from, direction, distance) => from.map((v, i) => v + distance * direction[i]);

/** @type {typeof import("../api.js").labAt} */
export function labAt({ barLab }, sliderPosition) {
  if (!barLab) throw new TypeError("The answer has no barLab. Give an estimate or a session's.");
  if (!(Math.abs(sliderPosition) <= 1)) {
    throw new RangeError(`The slider's position is ${sliderPosition}; give one from -1 to 1.`);
  }
  const place = ((sliderPosition + 1) / 2) * (barLab.length - 1);
  const step = Math.min(Math.floor(place), barLab.length - 2);
  const [from, to] = barLab.slice(step).map(vectorOf);
  return labOf(along(from, difference(to, from), place - step));
}

/**
 * Each half is a straight line from the colour to an end. That end starts as the paper's, and goes
 * on to some σ as far as skin's colours allow.
 * @param {Numbers} lab
 * @param {Numbers} axis
 * @param {number} sigma Along the axis.
 */
export function colourBar(lab, axis, sigma) {
  const shortest = (FIXED_BAR_LENGTH ?? rules.BAR_LENGTH) / 2;
  /** @type {(side: number, sigmas: number) => Numbers} */
  const endOf = (side, sigmas) => {
    const end = along(lab, axis, side * shortest);
    if (FIXED_BAR_LENGTH) return end;
    const far = along(lab, axis, side * Math.max(sigmas * sigma, shortest));
    return sum([end, difference(withinSkin(far), withinSkin(end))]);
  };
  const deep = [rules.DEEP_BELOW, rules.DEEP_FROM];
  const low = endOf(-1, interpolated(lab[0], deep, [rules.DEEP_SIGMAS, BAR_SIGMAS]));
  const high = endOf(1, BAR_SIGMAS);
  return Array.from({ length: BAR_STEPS }, (_, step) => {
    const position = (2 * step) / (BAR_STEPS - 1) - 1;
    return labOf(along(lab, difference(position < 0 ? low : high, lab), Math.abs(position)));
  });
}

/** @param {Numbers} lab */
function withinSkin(lab) {
  const limit = (/** @type {Numbers} */ values) => interpolated(lab[0], SKIN_L, values);
  return lab.map((value, i) => Math.min(Math.max(value, limit(LEAST[i])), limit(MOST[i])));
}
