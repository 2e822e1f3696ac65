/** @import { Eyes } from "./skintone/api.js" */

const SIZE = 192;

/**
 * A small upright copy of a face, to show beside its colour.
 * @param {ImageBitmap} picture
 * @param {Eyes} eyes
 */
export function portraitOf(picture, { left, right }) {
  const portrait = new OffscreenCanvas(SIZE, SIZE);
  const context = portrait.getContext("2d");
  if (context) {
    const scale = (0.3 * SIZE) / Math.hypot(right.x - left.x, right.y - left.y);
    context.imageSmoothingQuality = "high";
    context.translate(0.35 * SIZE, 0.42 * SIZE);
    context.rotate(-Math.atan2(right.y - left.y, right.x - left.x));
    context.scale(scale, scale);
    context.drawImage(picture, -left.x, -left.y);
  }
  return portrait;
}
