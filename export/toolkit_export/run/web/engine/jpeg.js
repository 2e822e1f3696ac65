// The parts of a JPEG, and files that stop before their end marker: whole ones, as some phones
// write, and cut ones.
import { textOf } from "./tags.js";

const [START, END, START_OF_SCAN] = [0xd8, 0xd9, 0xda];
const FRAMES = [0xc0, 0xc1, 0xc2];
const NOISE = Array.from({ length: 57 }, (_, i) => 0xaa - 3 * i); // unlike the zeros that are assumed
// More data for a decoder that still wants some, whichever restart marker it is waiting for.
const FILLER = NOISE.concat(...Array.from({ length: 8 }, (_, i) => [0xff, 0xd0 + i, ...NOISE]));

/** @param {Uint8Array} bytes */
export function isJpeg(bytes) {
  return bytes[0] === 0xff && bytes[1] === START;
}

/**
 * A JPEG's parts without any pictures after its first, and without their index.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export function firstPicture(bytes) {
  const parts = [];
  let from = 0;
  for (const [marker, body, at] of segments(bytes)) {
    if (marker === END) return [...parts, bytes.subarray(from, at + 2)];
    if (textOf(body.subarray(0, 4)) === "MPF\0") {
      parts.push(bytes.subarray(from, at));
      from = at + 4 + body.length;
    }
  }
  return [...parts, bytes.subarray(from)];
}

/**
 * A JPEG without its end marker, with two different endings. A decoder invents the pixels that a
 * file lacks, so the file is whole if both give the same. Any other file gives nothing.
 * @param {Blob} file
 */
export async function endings(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (!isJpeg(bytes)) return [];
  let [wanted, finished] = [0, 0]; // coefficients: a progressive file takes many scans for its 64
  for (const [marker, header] of segments(bytes)) {
    if (marker === END) return [];
    if (FRAMES.includes(marker)) wanted = 64 * header[5];
    const [first, last, bits] = header.slice(-3);
    if (marker === START_OF_SCAN && !(bits & 0x0f)) finished += header[0] * (last - first + 1);
  }
  if (!(finished >= wanted)) throw new Error("Its last scans are missing.");
  const content = bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0xff) + 1);
  return [[], FILLER].map((more) => new Blob([content, Uint8Array.of(...more, 0xff, END)]));
}

/**
 * Each marker of the first picture, its header and its place. It passes over the pictures that
 * metadata may hold.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Generator<[number, Uint8Array<ArrayBuffer>, number]>}
 */
export function* segments(bytes) {
  for (let at = bytes.indexOf(0xff); at >= 0; at = bytes.indexOf(0xff, at + 1)) {
    const marker = bytes[at + 1];
    // Restart markers lie inside a scan.
    if ((marker >= 0xc0 && marker < 0xd0) || (marker >= END && marker < 0xff)) {
      const length = (bytes[at + 2] << 8) | bytes[at + 3];
      yield [marker, bytes.subarray(at + 4, at + 2 + length), at];
      if (marker === END) return;
      at += 1 + length;
    }
  }
}
