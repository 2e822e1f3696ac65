/** @import * as api from "../api.js" */

/** @type {(values: ArrayLike<number>) => api.Lab} */
export const labOf = (values) => ({ l: values[0], a: values[1], b: values[2] });

/** @type {(lab: api.Lab) => number[]} */
export const vectorOf = ({ l, a, b }) => [l, a, b];

/** @type {typeof api.toSrgb} */
export function toSrgb({ l, a, b }) {
  const lightness = (l + 16) / 116;
  const x = 0.95046 * expand(lightness + a / 500);
  const y = expand(lightness);
  const z = 1.08906 * expand(lightness - b / 200);
  return {
    red: encode(3.2406 * x - 1.5372 * y - 0.4986 * z),
    green: encode(-0.9689 * x + 1.8758 * y + 0.0415 * z),
    blue: encode(0.0557 * x - 0.204 * y + 1.057 * z),
  };
}

/** @type {typeof api.toCss} */
export function toCss(colour) {
  const { red, green, blue } = "l" in colour ? toSrgb(colour) : colour;
  const levels = [red, green, blue].map((value) => Math.round(255 * clip(value)));
  return `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
}

/** @param {number} t */
function expand(t) {
  return t > 6 / 29 ? t ** 3 : (108 / 841) * (t - 4 / 29);
}

/** @param {number} linear */
function encode(linear) {
  return clip(linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055);
}

/** @param {number} value */
function clip(value) {
  return Math.min(Math.max(value, 0), 1);
}
