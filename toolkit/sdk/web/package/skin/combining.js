// Several Gaussians for one person, as one. A share of each photo's error is the same in all of
// that person's photos, and averaging removes only the rest.
import { applied, cholesky, difference, dot, inverse, product, spread, sum } from "./matrices.js";
import * as rules from "./rules.js";
import { SETTLED_DELTA_E, SETTLED_FRAMES, STRAY_DELTA_E, STRAY_FACTOR } from "./rules.js";

/** @import { Numbers } from "./matrices.js" */

/**
 * Which of the colours belong together. At least half do, and of two, both.
 * @param {Numbers[]} labs
 */
export function agreeing(labs) {
  const middle = [0, 1, 2].map((i) => median(labs.map((lab) => lab[i])));
  const distances = labs.map((lab) => Math.hypot(...difference(lab, middle)));
  const limit = Math.max(STRAY_DELTA_E, STRAY_FACTOR * median(distances));
  return distances.map((distance) => distance <= limit);
}

/**
 * The weighted mean of the colours, and its covariance.
 * @param {Numbers[]} labs
 * @param {Numbers[]} covariances
 * @param {Numbers} shared
 */
export function combine(labs, covariances, shared) {
  const lowers = covariances.map(cholesky);
  const own = shared.map((share) => 1 - share);
  const weights = lowers.map((lower) => inverse(spread(lower, own)));
  const averaged = inverse(sum(weights));
  const mean = applied(averaged, sum(labs.map((lab, i) => applied(weights[i], lab))));

  // Frames of one scene agree because they repeat one error. So the rest averages out only as far
  // as the frames scatter like independent photos, whose χ² has 3 (N - 1) degrees of freedom.
  const offsets = labs.map((lab) => difference(lab, mean));
  const scatter = offsets.reduce((total, v, i) => total + dot(v, applied(weights[i], v)), 0);
  const independence = Math.min(1, scatter / Math.max(3 * (labs.length - 1), 1));
  const factor = product(averaged, sum(lowers.map((lower, i) => product(weights[i], lower))));
  const remaining = own.map((share) => 1 - independence * share);
  const narrow = sum([spread(factor, remaining), averaged.map((v) => independence * v)]);
  return { mean, narrow };
}

/**
 * The combined covariance, widened if the frames scatter too far. Frames that disagree may each be
 * the right one, so it becomes that of their mixture. Those left out of `mean` count here too.
 * @param {Numbers} mean
 * @param {Numbers} covariance
 * @param {{ lab: Numbers, covariance: Numbers }[]} frames
 */
export function widen(mean, covariance, frames) {
  const average = (/** @type {Numbers[]} */ terms) => sum(terms).map((v) => v / terms.length);
  const size = (/** @type {Numbers} */ m) => Math.sqrt(m[0] + m[4] + m[8]);
  const offsets = frames.map(({ lab }) => difference(lab, mean));
  const scatter = average(offsets.map((v) => v.flatMap((row) => v.map((column) => row * column))));
  const single = average(frames.map((frame) => frame.covariance));
  const share =
    size(scatter) / Math.min(rules.SCATTER_DELTA_E, rules.SCATTER_FACTOR * size(single));
  const doubt = Math.min(Math.max((share - rules.DOUBT_FROM) / (1 - rules.DOUBT_FROM), 0), 1);
  const widened = covariance.map((v, i) => (1 - doubt) * v + doubt * (single[i] + scatter[i]));
  return { widened, disagree: share >= 1 };
}

/**
 * Whether more frames like these would move the mean by less than can be seen.
 * @param {Numbers[]} labs
 * @param {Numbers} mean
 */
export function hasSettled(labs, mean) {
  const count = labs.length;
  const scatter = labs.reduce((total, lab) => total + Math.hypot(...difference(lab, mean)) ** 2, 0);
  return count >= SETTLED_FRAMES && scatter <= SETTLED_DELTA_E ** 2 * count * (count - 1);
}

/** @param {number[]} values */
function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
