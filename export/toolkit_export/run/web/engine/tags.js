// Colour spaces that browsers would show without a word, and in the wrong colours.

const HEADER_BYTES = 1 << 18;
const HDR_CURVES = [16, 18]; // PQ and HLG, as H.273 numbers them
// EXIF's interoperability index for Adobe RGB, in either byte order.
const ADOBE_MARKS = ["\x01\0\x02\0\x04\0\0\0R03\0", "\0\x01\0\x02\0\0\0\x04R03\0"];

/** @param {Blob} file */
export async function whyColoursAreUnknown(file) {
  const bytes = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const text = new TextDecoder("latin1").decode(bytes); // a character a byte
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
