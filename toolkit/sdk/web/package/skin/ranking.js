import { labAt } from "./bar.js";
import { vectorOf } from "./colour.js";
import { applied, cholesky, difference, dot, inverse } from "./matrices.js";
import { ALWAYS_CLOSE, NEVER_CLOSE, OTHER_HUE, PLAUSIBLE, SAME_DEPTH } from "./rules.js";

/** @import { Lab } from "../api.js" */

/** @type {typeof import("../api.js").rank} */
export function rank(answer, shades, sliderPosition = 0) {
  const lab = labAt(answer, sliderPosition);
  const lower = cholesky(answer.covariance);
  const whiten = inverse(lower);
  const logPeak = -Math.log(lower[0] * lower[4] * lower[8]) - 1.5 * Math.log(2 * Math.PI);
  const matches = shades.map((shade, index) => {
    if (!vectorOf(shade.lab).every(Number.isFinite)) {
      throw new RangeError(`The shade ${shade.name} has no colour. Give its lab as { l, a, b }.`);
    }
    const offset = difference(vectorOf(shade.lab), vectorOf(lab));
    const z = applied(whiten, offset);
    const [squared, deltaE] = [dot(z, z), Math.hypot(...offset)];
    const close = deltaE <= ALWAYS_CLOSE || (squared <= PLAUSIBLE && deltaE <= NEVER_CLOSE);
    return { shade, index, score: logPeak - squared / 2, deltaE, close };
  });
  matches.sort((a, b) => a.deltaE - b.deltaE);
  const [warmer, cooler] = [1, -1].map((side) =>
    matches.find(({ shade }) => isNeighbour(shade.lab, matches[0].shade.lab, side)),
  );
  return { lab, matches, warmer, cooler, nothingClose: !matches.some(({ close }) => close) };
}

/**
 * Whether a colour is about as deep as the best, and yellower (1) or pinker (-1).
 * @param {Lab} lab
 * @param {Lab} best
 * @param {number} side
 */
function isNeighbour(lab, best, side) {
  const hue = (/** @type {Lab} */ { a, b }) => (Math.atan2(b, a) * 180) / Math.PI;
  return Math.abs(lab.l - best.l) <= SAME_DEPTH && side * (hue(lab) - hue(best)) >= OTHER_HUE;
}
