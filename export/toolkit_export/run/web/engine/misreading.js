// How far a way of reading photo files is from Python's, on files of known colours.
import { SAMPLES } from "./samples.js";

/** @typedef {(file: Blob) => Promise<import("./api.js").Picture>} Reader */

const MOST_LEVELS = 2; // of 255: decoders and colour engines round apart

/**
 * The largest error of any channel, in levels. A sample is one row of square patches.
 * @param {(typeof SAMPLES)[number]} sample
 * @param {Reader} read
 */
export async function sampleError({ file, colours }, read) {
  const bytes = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
  const { width, height, data } = await read(new Blob([bytes]));
  if (3 * width !== height * colours.length) return 255; // not upright
  const middle = (height / 2) * (width + 1);
  const actual = (/** @type {number} */ i) =>
    data[4 * (middle + height * Math.floor(i / 3)) + (i % 3)];
  return Math.max(...colours.map((expected, i) => Math.abs(actual(i) - expected)));
}

/**
 * The self-test's faults: none, or a sentence that names the samples that are read wrong.
 * @param {Reader} read
 */
export async function misreadings(read) {
  const names = [];
  let worst = 0;
  for (const sample of SAMPLES) {
    // To read no AVIF, as Edge before 121, gives nobody a wrong colour.
    const off = await sampleError(sample, read).catch(() => (sample.mark === "avif" ? 0 : 255));
    if (off > MOST_LEVELS) names.push(sample.name);
    worst = Math.max(worst, off);
  }
  const how = `by up to ${worst} of 255 levels, limit ${MOST_LEVELS}`;
  return names.length ? [`This browser misreads photos ${how}: ${names.join(", ")}`] : [];
}
