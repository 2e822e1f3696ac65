// What a file says of itself, and what browsers would show wrong without a word.

const HEADER_BYTES = 1 << 18;
const HDR_CURVES = [16, 18]; // PQ and HLG, as H.273 numbers them
// EXIF's interoperability index for Adobe RGB, in either byte order.
const ADOBE_MARKS = ["\x01\0\x02\0\x04\0\0\0R03\0", "\0\x01\0\x02\0\0\0\x04R03\0"];

/** @param {Uint8Array} bytes Each becomes one character. */
export function textOf(bytes) {
  return new TextDecoder("latin1").decode(bytes);
}

/**
 * All before the pixels of a PNG, a WebP, a HEIC or an AVIF.
 * @param {Blob} file
 */
export async function headerOf(file) {
  const text = textOf(new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer()));
  return /^(.PNG|RIFF|.{4}ftyp)/s.test(text) ? text.split(/IDAT|mdat|VP8[ L]/, 1)[0] : "";
}

/**
 * Of a PNG or a WebP, whose missing rows some browsers leave blank.
 * @param {Blob} file
 */
export async function isCutOff(file) {
  const header = await headerOf(file);
  if (!/^(.PNG|RIFF)/s.test(header)) return false;
  const view = new DataView(await file.arrayBuffer());
  if (header.startsWith("RIFF")) return 8 + view.getUint32(4, true) > file.size;
  for (let at = 8; at + 8 <= file.size; at += 12 + view.getUint32(at)) {
    if (textOf(new Uint8Array(view.buffer, at + 4, 4)) === "IEND") return false;
  }
  return true;
}

/** @param {Blob} file */
export async function whyColoursAreUnknown(file) {
  const bytes = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const text = textOf(bytes);
  const profile = text.indexOf("acsp") - 36; // an ICC profile starts with its length
  const profileEnd = profile < 0 ? 0 : profile + new DataView(bytes.buffer).getUint32(profile);

  /** @type {(tag: string, gap: number, end: number) => number} */
  const byteAfter = (tag, gap, end) => {
    const start = text.indexOf(tag);
    return start >= 0 && start < end ? bytes[start + tag.length + gap] : 0;
  };
  // Only the first colour box and the first profile count: a later one may be a gain map's.
  const curves = [
    byteAfter("\0\0\0\x04cICP", 1, text.length),
    byteAfter("colrnclx", 3, text.indexOf("colr") + 1),
    byteAfter("cicp\0\0\0\0", 1, profileEnd),
  ];
  if (curves.some((curve) => HDR_CURVES.includes(curve))) {
    return "The photo is HDR (PQ or HLG). Export it in standard dynamic range.";
  }
  if (profile < 0 && ADOBE_MARKS.some((mark) => text.includes(mark))) {
    return "The photo is in Adobe RGB, and has no colour profile. Export it as sRGB.";
  }
  return undefined;
}
