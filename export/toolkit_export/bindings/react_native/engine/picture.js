// From a camera's frame, or from bytes, to upright sRGB pixels.
import { PictureError } from "./pixels.js";

export * from "./pixels.js";

/** @import { Frame, PixelFormat } from "react-native-vision-camera" */
/** @import { Picture, PictureSource, Pixels } from "./api.js" */
/** @typedef {{ bytesPerRow: number, bytesPerPixel: number, red: number }} Layout */

/** @type {Partial<Record<PixelFormat, number>>} Red's place in a pixel. Blue is at the other end. */
const RED = { "rgb-rgba-8-bit": 0, "rgb-rgb-8-bit": 0, "rgb-bgra-8-bit": 2 };

/**
 * A copy, made at once, so the source is free as soon as this returns.
 * @param {PictureSource} source
 * @returns {Promise<Picture>}
 */
export async function readPicture(source) {
  if (typeof source === "object" && source) {
    if ("data" in source) return fromBytes(source);
    if ("getPixelBuffer" in source) return fromFrame(source);
  }
  throw new TypeError("Give a frame of VisionCamera 5, or bytes as { width, height, data }.");
}

export const bitmapOf = readPicture;

/** @param {Picture} picture */
export const partsOf = (picture) => picture;

/** @param {Pixels} pixels */
function fromBytes({ width, height, data }) {
  if (!(data instanceof Uint8Array || data instanceof Uint8ClampedArray)) {
    throw new TypeError(
      "Give the pixels as bytes from 0 to 255, in a Uint8Array. Floats from 0 to 1, as camera " +
        'plugins give, would be read as black: ask the plugin for "uint8".',
    );
  }
  const bytesPerPixel = data.length / (width * height);
  const whole = [width, height].every((side) => Number.isInteger(side) && side > 0);
  if (!whole || (bytesPerPixel !== 3 && bytesPerPixel !== 4)) {
    throw new RangeError(
      `Got ${data.length} bytes for ${width} x ${height} pixels. Give 3 or 4 for each pixel.`,
    );
  }
  return copied(data, width, height, { bytesPerRow: bytesPerPixel * width, bytesPerPixel, red: 0 });
}

/** @param {Frame} frame */
function fromFrame(frame) {
  if (!frame.isValid) throw new PictureError("The frame was disposed of before it was read.");
  const { width, height, bytesPerRow, pixelFormat, orientation } = frame;
  const red = RED[pixelFormat];
  if (red === undefined) {
    throw new TypeError(`The frame is ${pixelFormat}. Give its output pixelFormat: "rgb".`);
  }
  if (orientation !== "up") {
    throw new TypeError(
      `The frame is turned ${orientation}. Give its output enablePhysicalBufferRotation: true.`,
    );
  }
  const bytes = new Uint8Array(frame.getPixelBuffer());
  const bytesPerPixel = pixelFormat === "rgb-rgb-8-bit" && bytesPerRow < 4 * width ? 3 : 4;
  const row = bytesPerPixel * width;
  if (bytesPerRow < row || bytes.length < bytesPerRow * (height - 1) + row) {
    throw new PictureError(`The frame has too few bytes for ${width} x ${height} pixels.`);
  }
  return copied(bytes, width, height, { bytesPerRow, bytesPerPixel, red }, frame.isMirrored);
}

/**
 * @param {Pixels["data"]} bytes
 * @param {number} width
 * @param {number} height
 * @param {Layout} layout
 * @returns {Picture}
 */
function copied(bytes, width, height, { bytesPerRow, bytesPerPixel, red }, mirrored = false) {
  const data = new Uint8ClampedArray(4 * width * height).fill(255);
  const step = mirrored ? -bytesPerPixel : bytesPerPixel;
  for (let row = 0, to = 0; row < height; row++) {
    let from = row * bytesPerRow + (mirrored ? bytesPerPixel * (width - 1) : 0);
    for (const end = to + 4 * width; to < end; from += step, to += 4) {
      data[to] = bytes[from + red];
      data[to + 1] = bytes[from + 1];
      data[to + 2] = bytes[from + 2 - red];
    }
  }
  return { width, height, data };
}
