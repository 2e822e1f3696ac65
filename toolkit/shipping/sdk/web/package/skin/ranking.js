import { labAt, vectorOf } from "./colour.js";
import { applied, cholesky, difference, dot, inverse } from "./matrices.js";
import { ALWAYS_CLOSE, NEVER_CLOSE, PLAUSIBLE } from "./rules.js";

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
  matches.sort((a, b) => b.score - a.score);
  return { lab, matches, nothingClose: !matches.some(({ close }) => close) };
}
