// What every source of pictures shares.

/** @import { Picture } from "./api.js" */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box Of whole pixels. */
/** @typedef {(box: Box) => Box & Picture} Part Those pixels, and perhaps more around them. */
/** @typedef {Picture & { part?: Part }} PictureInParts With `part`, reading `data` is slow. */

export class PictureError extends Error {
  /** @override */
  name = "PictureError";
}

/** @param {Picture} picture */
export function rgbOf({ width, height, data }) {
  const rgb = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = data[from];
    rgb[to + 1] = data[from + 1];
    rgb[to + 2] = data[from + 2];
  }
  return rgb;
}
