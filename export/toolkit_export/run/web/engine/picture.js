// From whatever a page holds to upright sRGB pixels.
import { withoutGainMap } from "./gain-maps.js";
import { endings } from "./jpeg.js";
import { sampleError } from "./misreading.js";
import { PictureError } from "./pixels.js";
import { SAMPLES } from "./samples.js";
import { convertToSrgb, spaceOf } from "./spaces.js";
import { headerOf, isCutOff, whyColoursAreUnknown } from "./tags.js";

export * from "./pixels.js";

/** @import { Picture, PictureSource } from "./api.js" */
/** @import { Box, Part, PictureInParts } from "./pixels.js" */

const MAX_PIXELS = 250e6; // the largest phone sensors have 200 million
const CANVAS_PIXELS = 1 << 24; // iOS refuses a larger one
const STRIP_PIXELS = 1 << 22; // read at a time
// Each read of a canvas has a fixed cost, so a small picture or a long search is quicker whole.
const SMALL_PIXELS = 1 << 19;
const MOST_PARTS = 1024;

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
    const isFile = source instanceof Blob;
    if (cause instanceof PictureError || (cause instanceof TypeError && !isFile)) throw cause;
    const message = isFile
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
  if (source instanceof Blob) return decodeFile(source);
  const isImage = typeof HTMLImageElement === "function" && source instanceof HTMLImageElement;
  if (isImage && source.naturalWidth && (await routeFor("")) === byPackage) {
    // An element does not tell its colour space, but its file does.
    const response = await fetch(source.currentSrc).catch((/** @type {unknown} */ cause) => {
      const message = "This browser cannot tell the image's colours. Use the photo's file.";
      throw new PictureError(message, { cause });
    });
    return decodeFile(await response.blob());
  }
  return createImageBitmap(source);
}

/** @param {Blob} given */
async function decodeFile(given) {
  const file = await withoutGainMap(given);
  const why = await whyColoursAreUnknown(file);
  if (why) throw new PictureError(why);
  if (await isCutOff(file)) throw new Error("It is cut off.");
  const inSrgb = await routeFor(await headerOf(file));
  const [plain, filled] = await endings(file);
  if (!plain) return inSrgb(file);
  const [one, other] = [pixelsOf(await byBrowser(plain)), pixelsOf(await byBrowser(filled))];
  if (one.data.some((value, i) => value !== other.data[i])) throw new Error("It is cut off.");
  return inSrgb(plain);
}

/** @typedef {(file: Blob) => Promise<ImageBitmap>} Route Each applies EXIF's turn. */

/** @type {Route} */
const byBrowser = async (file) => withinLimit(await createImageBitmap(file));

/** @type {Route} */
const byPackage = async (file) => {
  const space = await spaceOf(file);
  if (!space) {
    throw new PictureError("This browser cannot tell the photo's colours. Export it as sRGB.");
  }
  const stored = withinLimit(await createImageBitmap(file, { colorSpaceConversion: "none" }));
  if (space === "srgb") return stored;
  const { width, height, data } = pixelsOf(stored);
  convertToSrgb(data, space);
  return createImageBitmap(new ImageData(data, width, height));
};

/** @type {Record<string, Promise<Route>>} */
const routes = {};

/**
 * Firefox converts a photo to the monitor's profile instead of sRGB, and some browsers ignore some
 * kinds of tag. Safari cannot be told to convert nothing. So neither route is right everywhere, and
 * a sample of the file's own kind chooses. Any kind without one goes as a JPEG does.
 * @param {string} header
 */
function routeFor(header) {
  const sample = SAMPLES.find(({ mark }) => mark && header.includes(mark)) ?? SAMPLES[0];
  const error = (/** @type {Route} */ route) =>
    sampleError(sample, async (file) => pixelsOf(await route(file)));
  routes[sample.name] ??= error(byBrowser).then(async (off) =>
    off > 1 && (await error(byPackage)) < off / 2 ? byPackage : byBrowser,
  );
  return routes[sample.name];
}

/** @type {OffscreenCanvasRenderingContext2D | null} */
let kept = null;

/**
 * The one sRGB canvas. It is resized only if it must be, since that gives it new memory.
 * @param {number} width
 * @param {number} height
 */
function canvasOf(width, height) {
  kept ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!kept) throw new Error("This browser has no canvas to read pictures with.");
  const { canvas } = kept;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  kept.globalCompositeOperation = "copy";
  return kept;
}

/**
 * Reads a bitmap through an sRGB canvas, and closes it.
 * @param {ImageBitmap} bitmap
 * @returns {Picture & { data: Uint8ClampedArray<ArrayBuffer> }}
 */
export function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  const rows = Math.min(height, Math.ceil(STRIP_PIXELS / width));
  try {
    const context = canvasOf(width, rows);
    let data = new Uint8ClampedArray(rows < height ? 4 * width * height : 0);
    for (let top = 0; top < height; top += rows) {
      context.drawImage(bitmap, 0, -top);
      const strip = context.getImageData(0, 0, width, Math.min(rows, height - top)).data;
      if (rows < height) data.set(strip, 4 * width * top);
      else data = /** @type {Uint8ClampedArray<ArrayBuffer>} */ (strip); // a frame needs no copy
    }
    return { width, height, data };
  } finally {
    bitmap.close();
  }
}

/**
 * As `pixelsOf`, but only the parts that are asked for leave the canvas. The picture holds until
 * the next one is read.
 * @param {ImageBitmap} bitmap
 * @returns {PictureInParts}
 */
export function partsOf(bitmap) {
  const { width, height } = bitmap;
  if (width * height < SMALL_PIXELS || width * height > CANVAS_PIXELS) return pixelsOf(bitmap);
  const context = canvasOf(width, height);
  context.drawImage(bitmap, 0, 0); // only once: each draw may fetch all of it from the GPU
  bitmap.close();
  const whole = { x: 0, y: 0, width, height };
  let last = { x: 0, y: 0, width: 0, height: 0, data: new Uint8ClampedArray() };
  let parts = 0;
  /** @type {Part} */
  const part = (box) => {
    const holdsAcross = box.x >= last.x && box.x + box.width <= last.x + last.width;
    if (holdsAcross && box.y >= last.y && box.y + box.height <= last.y + last.height) return last;
    const read = ++parts > MOST_PARTS ? whole : widened(box, whole);
    const { data } = context.getImageData(read.x, read.y, read.width, read.height);
    if (read.height > 2) last = { ...read, data }; // one line of samples must not displace the face
    return { ...read, data };
  };
  return {
    width,
    height,
    part,
    get data() {
      return part(whole).data;
    },
  };
}

/**
 * By a sixteenth on each side, since the next view of a face lies near the last.
 * @type {(box: Box, whole: Box) => Box}
 */
function widened(box, whole) {
  const [across, down] = [box.width >> 4, box.height >> 4];
  const [x, y] = [Math.max(box.x - across, 0), Math.max(box.y - down, 0)];
  const width = Math.min(box.x + box.width + across, whole.width) - x;
  return { x, y, width, height: Math.min(box.y + box.height + down, whole.height) - y };
}
