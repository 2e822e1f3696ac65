// A gain map is a second picture that brightens a photo for HDR screens. Safari may apply it to the
// pixels that a page reads, and has no option against that, so no browser is shown one.
import { firstPicture, isJpeg } from "./jpeg.js";
import { headerOf } from "./tags.js";

// In HEIC and AVIF: Apple's type of auxiliary picture, and ISO's item type and brand.
const MARKS = /hdrgainmap|tmap/g;

/** @param {Blob} file */
export async function withoutGainMap(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isJpeg(bytes)) return new Blob(firstPicture(bytes), { type: file.type });
  const header = await headerOf(file);
  if (!header.startsWith("ftyp", 4)) return file;
  // A reader passes over types that it does not know, and no offset in the file moves.
  for (const { index } of header.matchAll(MARKS)) bytes[index] = "x".charCodeAt(0);
  return new Blob([bytes], { type: file.type });
}
