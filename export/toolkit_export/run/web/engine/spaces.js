// From the colour space that a file declares to sRGB, for a browser that cannot be left to do it.
import { isJpeg, segments } from "./jpeg.js";
import { headerOf, textOf } from "./tags.js";

/** @typedef {(encoded: number) => number} Curve From 0-1 to linear light. */
/** @typedef {{ primaries: number[][], curves: Curve[] }} Space Each primary's XYZ, under D50. */

const XYZ_TO_SRGB = [
  [3.134136, -1.617386, -0.490662],
  [-0.978795, 1.916254, 0.033443],
  [0.071955, -0.228977, 1.405386],
];
/** @type {Curve} */
const srgbCurve = (x) => (x < 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
/** @type {(primaries: number[][], curve: Curve) => Space} */
const spaceWith = (primaries, curve) => ({ primaries, curves: [curve, curve, curve] });
const SRGB = [
  [0.436066, 0.222493, 0.013924],
  [0.385152, 0.716887, 0.097081],
  [0.143078, 0.06062, 0.714099],
];
const DISPLAY_P3 = [
  [0.515119, 0.241189, -0.00105],
  [0.291978, 0.692244, 0.041879],
  [0.157103, 0.066567, 0.784071],
];
// As H.273 numbers them. Still pictures with a video camera's curve are read as sRGB.
const CODED_CURVES = [1, 2, 6, 13, 14, 15];
/** @type {Record<number, Space | "srgb">} */
const CODED_PRIMARIES = { 1: "srgb", 2: "srgb", 12: spaceWith(DISPLAY_P3, srgbCurve) };
const LEVELS = 1 << 14; // of linear light: enough to tell the darkest bytes apart

/**
 * Gives nothing for a space that is more than three primaries and their curves, such as CMYK.
 * @param {Blob} file
 * @returns {Promise<Space | "srgb" | undefined>}
 */
export async function spaceOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isJpeg(bytes)) {
    const parts = [...segments(bytes)]
      .filter(([, body]) => textOf(body.subarray(0, 12)) === "ICC_PROFILE\0")
      .map(([, body]) => body.slice(14));
    return parts.length ? profiled(await new Blob(parts).arrayBuffer()) : "srgb";
  }
  const view = new DataView(bytes.buffer);
  const header = await headerOf(file);
  /** @type {(tag: string) => number} Where it ends, or 0. */
  const after = (tag) => (header.includes(tag) ? header.indexOf(tag) + tag.length : 0);
  /** @type {(primaries: number, curve: number) => Space | "srgb" | undefined} */
  const coded = (primaries, curve) =>
    CODED_CURVES.includes(curve) ? CODED_PRIMARIES[primaries] : undefined;

  const [packed, plain, box, chunk] = ["iCCP", "acsp", "colrnclx", "cICP"].map(after);
  if (packed) {
    const end = packed + view.getUint32(packed - 8);
    const stream = file.slice(bytes.indexOf(0, packed) + 2, end).stream(); // after its name
    const unpacked = new Response(stream.pipeThrough(new DecompressionStream("deflate")));
    return profiled(await unpacked.arrayBuffer());
  }
  if (plain) return profiled(bytes.buffer.slice(plain - 40));
  if (box) return coded(view.getUint16(box), view.getUint16(box + 2));
  if (chunk) return coded(bytes[chunk], bytes[chunk + 1]);
  if (after("sRGB")) return "srgb";
  /** @type {(tag: string, gap: number, usual: number) => number | undefined} A PNG's number. */
  const unusual = (tag, gap, usual) => {
    const value = after(tag) ? view.getUint32(after(tag) + gap) / 1e5 : usual;
    return Math.abs(value - usual) < 0.01 ? undefined : value;
  };
  if (unusual("cHRM", 16, 0.3)) return undefined; // green's x
  const exponent = unusual("gAMA", 0, 1 / 2.2); // writers put 1/2.2 to mean sRGB
  return exponent ? spaceWith(SRGB, (x) => x ** (1 / exponent)) : "srgb";
}

/** @param {ArrayBuffer} profile An ICC profile. */
function profiled(profile) {
  const view = new DataView(profile);
  const word = (/** @type {number} */ at) => textOf(new Uint8Array(profile, at, 4));
  if (word(16) === "GRAY") return "srgb";
  /** @type {Record<string, number>} */
  const tags = {};
  for (let i = 0; i < view.getUint32(128); i++) {
    tags[word(132 + 12 * i)] = view.getUint32(136 + 12 * i);
  }
  if (!tags.rXYZ || !tags.rTRC) return undefined;
  /** @type {(at: number, length: number) => number[]} */
  const numbers = (at, length) =>
    Array.from({ length }, (_, i) => view.getInt32(at + 4 * i) / 65536);

  /** @type {(at: number) => Curve} */
  const curveAt = (at) => {
    if (word(at) === "para") {
      const kind = view.getUint16(at + 8);
      const given = numbers(at + 12, [1, 3, 4, 5, 7][kind]);
      const [gamma, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0] = given;
      if (kind < 3) return (x) => Math.max(a * x + b, 0) ** gamma + c;
      return (x) => (x < d ? c * x + f : (a * x + b) ** gamma + e);
    }
    const last = view.getUint32(at + 8) - 1;
    const entry = (/** @type {number} */ i) => view.getUint16(at + 12 + 2 * Math.min(i, last));
    if (last < 1) return (x) => x ** (last < 0 ? 1 : entry(0) / 256);
    return (x) => {
      const i = Math.floor(x * last);
      return (entry(i) + (entry(i + 1) - entry(i)) * (x * last - i)) / 65535;
    };
  };
  return {
    primaries: [tags.rXYZ, tags.gXYZ, tags.bXYZ].map((at) => numbers(at + 8, 3)),
    curves: [tags.rTRC, tags.gTRC, tags.bTRC].map(curveAt),
  };
}

/**
 * In place.
 * @param {Uint8ClampedArray} data Red, green, blue and alpha.
 * @param {Space} space
 */
export function convertToSrgb(data, { primaries, curves }) {
  const [red, green, blue] = curves.map((curve) =>
    Float32Array.from({ length: 256 }, (_, byte) => LEVELS * curve(byte / 255)),
  );
  const m = XYZ_TO_SRGB.flatMap(([x, y, z]) =>
    primaries.map((p) => x * p[0] + y * p[1] + z * p[2]),
  );
  const bytes = new Uint8Array(LEVELS + 1);
  for (let byte = 1; byte < 256; byte++) {
    bytes.fill(byte, Math.ceil(LEVELS * srgbCurve((byte - 0.5) / 255)));
  }
  for (let i = 0; i < data.length; i += 4) {
    const r = red[data[i]];
    const g = green[data[i + 1]];
    const b = blue[data[i + 2]];
    for (let c = 0; c < 3; c++) {
      const light = m[3 * c] * r + m[3 * c + 1] * g + m[3 * c + 2] * b;
      data[i + c] = bytes[Math.round(Math.min(Math.max(light, 0), LEVELS))];
    }
  }
}
