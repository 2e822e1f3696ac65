// What every source of pictures shares.

export class PictureError extends Error {
  /** @override */
  name = "PictureError";
}

/** @param {import("./api.js").Picture} picture */
export function rgbOf({ width, height, data }) {
  const rgb = new Uint8Array(3 * width * height);
  for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
    rgb[to] = data[from];
    rgb[to + 1] = data[from + 1];
    rgb[to + 2] = data[from + 2];
  }
  return rgb;
}
