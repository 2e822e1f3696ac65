// From whatever a page holds to upright sRGB pixels.
import { endings } from "./jpeg.js";
import { PictureError } from "./pixels.js";
import { whyColoursAreUnknown } from "./tags.js";

export * from "./pixels.js";

/** @import { Picture, PictureSource } from "./api.js" */

const MAX_PIXELS = 250e6; // the largest phone sensors have 200 million
const STRIP_PIXELS = 1 << 22; // read at a time: iOS refuses a canvas of over 1 << 24

/** @param {PictureSource} source */
export async function readPicture(source) {
  return pixelsOf(await bitmapOf(source));
}

/**
 * A copy that can be handed to a worker. The browser decodes it off the main thread.
 * @param {PictureSource} source
 */
export async function bitmapOf(source) {
  const bitmap = await decode(source).catch((/** @type {unknown} */ cause) => {
    if (cause instanceof TypeError || cause instanceof PictureError) throw cause;
    const message =
      source instanceof Blob
        ? "The file is damaged, or is no photo that this browser reads. Use a JPEG or a PNG."
        : "The picture has no pixels yet. Wait until it has loaded, or the video is playing.";
    throw new PictureError(message, { cause });
  });
  return withinLimit(bitmap);
}

/** @param {ImageBitmap} bitmap */
function withinLimit(bitmap) {
  if (bitmap.width * bitmap.height > MAX_PIXELS) {
    bitmap.close();
    throw new PictureError(`The photo has over ${MAX_PIXELS / 1e6} megapixels. Use a smaller one.`);
  }
  return bitmap;
}

/** @param {PictureSource} source */
async function decode(source) {
  const why = source instanceof Blob && (await whyColoursAreUnknown(source));
  if (why) throw new PictureError(why);
  // By default, it applies EXIF's turn and the colour profile.
  return createImageBitmap(source).catch(async (/** @type {unknown} */ error) => {
    const [plain, filled] = source instanceof Blob ? await endings(source) : [];
    if (!plain) throw error;
    const read = async (/** @type {Blob} */ file) =>
      pixelsOf(withinLimit(await createImageBitmap(file))).data;
    const [one, other] = [await read(plain), await read(filled)];
    if (one.some((value, i) => value !== other[i])) throw error;
    return createImageBitmap(plain);
  });
}

/** @type {OffscreenCanvasRenderingContext2D | null} */
let context = null;

/**
 * Reads a bitmap through an sRGB canvas, and closes it.
 * @param {ImageBitmap} bitmap
 * @returns {Picture}
 */
export function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  const rows = Math.min(height, Math.ceil(STRIP_PIXELS / width));
  try {
    context ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    if (!context) throw new Error("This browser has no canvas to read pictures with.");
    Object.assign(context.canvas, { width, height: rows });
    context.globalCompositeOperation = "copy";
    const data = new Uint8ClampedArray(4 * width * height);
    for (let top = 0; top < height; top += rows) {
      context.drawImage(bitmap, 0, -top);
      const strip = context.getImageData(0, 0, width, Math.min(rows, height - top));
      data.set(strip.data, 4 * width * top);
    }
    return { width, height, data };
  } finally {
    bitmap.close();
  }
}
