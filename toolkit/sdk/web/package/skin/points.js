// Points as complex numbers x + iy, so that multiplying turns and scales.

/** @import { Eyes, Point } from "../api.js" */

/** @type {(p: Point, q: Point) => Point} */
export const plus = (p, q) => ({ x: p.x + q.x, y: p.y + q.y });

/** @type {(p: Point, q: Point) => Point} */
export const minus = (p, q) => ({ x: p.x - q.x, y: p.y - q.y });

/** @type {(p: Point, q: Point) => Point} */
export const times = (p, q) => ({ x: p.x * q.x - p.y * q.y, y: p.x * q.y + p.y * q.x });

/** @type {(p: Point, factor: number) => Point} */
export const scaled = (p, factor) => ({ x: p.x * factor, y: p.y * factor });

/** @type {(p: Point, q: Point) => number} */
export const distance = (p, q) => Math.hypot(p.x - q.x, p.y - q.y);

/** @type {(eyes: Eyes) => number} */
export const eyeDistance = ({ left, right }) => distance(left, right);

/**
 * How far the eye that moved more has gone, in the earlier face's eye distances.
 * @type {(earlier: Eyes, now: Eyes) => number}
 */
export const movedFrom = (earlier, now) =>
  Math.max(distance(earlier.left, now.left), distance(earlier.right, now.right)) /
  eyeDistance(earlier);

/** @type {(eyes: Eyes) => Point} */
export const midpoint = ({ left, right }) => scaled(plus(left, right), 0.5);
