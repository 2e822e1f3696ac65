/** @import { Eyes } from "./skintone/api.js" */

const SIZE = 448; // pixels, for a sharp screen
const RADIUS = 1.7; // in distances between the eyes

/**
 * An upright copy of a face. The circle that fills it lies wholly inside the picture.
 * @param {ImageBitmap} picture
 * @param {Eyes} eyes
 */
export function portraitOf(picture, { left, right }) {
  const portrait = new OffscreenCanvas(SIZE, SIZE);
  const context = portrait.getContext("2d");
  if (context) {
    const { width, height } = picture;
    const [across, down] = [right.x - left.x, right.y - left.y];
    const radius = Math.min(RADIUS * Math.hypot(across, down), width / 2, height / 2);
    /** @type {(middle: number, side: number) => number} */
    const inside = (middle, side) => Math.min(Math.max(middle, radius), side - radius);
    const x = inside(left.x + across / 2 - down / 4, width);
    const y = inside(left.y + down / 2 + across / 4, height);
    context.imageSmoothingQuality = "high";
    context.translate(SIZE / 2, SIZE / 2);
    context.rotate(-Math.atan2(down, across));
    context.scale(SIZE / 2 / radius, SIZE / 2 / radius);
    context.drawImage(picture, -x, -y);
  }
  return portrait;
}
