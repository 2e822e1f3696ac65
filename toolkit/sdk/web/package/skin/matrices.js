// Vectors of three, and 3x3 matrices as nine numbers, row by row.
import { SIGMA_FLOOR } from "./rules.js";

/** @typedef {readonly number[]} Numbers */

const THREE = [0, 1, 2];

/** @type {(entry: (row: number, column: number) => number) => Numbers} */
const matrix = (entry) => THREE.flatMap((row) => THREE.map((column) => entry(row, column)));

/** @type {(v: Numbers) => Numbers} */
const diagonal = (v) => matrix((row, column) => (row === column ? v[row] : 0));

/** @type {(m: Numbers) => Numbers} */
const transposed = (m) => matrix((row, column) => m[3 * column + row]);

/** @type {(u: Numbers, v: Numbers) => number} */
export const dot = (u, v) => u[0] * v[0] + u[1] * v[1] + u[2] * v[2];

/** @type {(m: Numbers, v: Numbers) => Numbers} */
export const applied = (m, v) => THREE.map((row) => dot(m.slice(3 * row), v));

/** @type {(...factors: Numbers[]) => Numbers} */
export const product = (...factors) =>
  factors.reduce((m, n) => matrix((r, c) => dot(m.slice(3 * r), [n[c], n[3 + c], n[6 + c]])));

/** @type {(m: Numbers, variances: Numbers) => Numbers} The covariance of m times such a vector. */
export const spread = (m, variances) => product(m, diagonal(variances), transposed(m));

/** @type {(terms: Numbers[]) => Numbers} */
export const sum = (terms) => terms.reduce((u, v) => u.map((value, i) => value + v[i]));

/** @type {(u: Numbers, v: Numbers) => Numbers} */
export const difference = (u, v) => u.map((value, i) => value - v[i]);

/**
 * The points (knot, value), joined by straight lines and level beyond the ends.
 * @param {number} x
 * @param {Numbers} knots
 * @param {Numbers} values
 */
export function interpolated(x, knots, values) {
  const next = knots.findIndex((knot) => knot > x);
  if (next <= 0) return values[next < 0 ? values.length - 1 : 0];
  const share = (x - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return values[next - 1] + share * (values[next] - values[next - 1]);
}

/** @param {Numbers} m */
export function inverse(m) {
  const at = (/** @type {number} */ r, /** @type {number} */ c) => m[3 * (r % 3) + (c % 3)];
  const cofactors = matrix(
    (r, c) => at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1),
  );
  return transposed(cofactors).map((value) => value / dot(m, cofactors));
}

/**
 * A covariance's lower factor. Only a long, thin one that was rounded meets the floor of σ.
 * @param {Numbers} covariance
 */
export function cholesky(covariance) {
  const pivot = (/** @type {number} */ variance) => Math.sqrt(Math.max(variance, SIGMA_FLOOR ** 2));
  const ll = pivot(covariance[0]);
  const [al, bl] = [covariance[3] / ll, covariance[6] / ll];
  const aa = pivot(covariance[4] - al * al);
  const ba = (covariance[7] - bl * al) / aa;
  return [ll, 0, 0, al, aa, 0, bl, ba, pivot(covariance[8] - bl * bl - ba * ba)];
}

/**
 * A covariance's variances along its own axes, and the longest axis, by Jacobi's rotations.
 * @param {Numbers} covariance
 */
export function principal(covariance) {
  let [m, axes] = [covariance, diagonal([1, 1, 1])];
  for (let turn = 0; turn < 30; turn++) {
    const [p, q] = [turn % 3, (turn + 1) % 3];
    const angle = Math.atan((2 * m[3 * p + q]) / (m[4 * q] - m[4 * p]) || 0) / 2;
    const rotation = [...diagonal([1, 1, 1])];
    rotation[4 * p] = rotation[4 * q] = Math.cos(angle);
    rotation[3 * p + q] = Math.sin(angle);
    rotation[3 * q + p] = -Math.sin(angle);
    [m, axes] = [product(transposed(rotation), m, rotation), product(axes, rotation)];
  }
  const variances = THREE.map((i) => m[4 * i]);
  const longest = variances.indexOf(Math.max(...variances));
  return { variances, axis: THREE.map((row) => axes[3 * row + longest]) };
}
