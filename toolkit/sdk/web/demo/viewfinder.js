// The camera's preview is mirrored and cropped. This finds its marks in the camera's own frames.
import { element } from "./screens.js";

/** @import { Eyes, Rectangle } from "./skintone/api.js" */

const PAPER_READ = 0.6; // of its mark, so that a sheet that is held roughly still covers it

const video = element("video", HTMLVideoElement);

/**
 * The part of the current frame that the preview shows, not mirrored, and the marks in its pixels.
 * Nobody can see the rest of the frame, so it is never read.
 */
export async function capture() {
  const view = video.getBoundingClientRect();
  const scale = Math.min(video.videoWidth / view.width, video.videoHeight / view.height);
  const [width, height] = [Math.round(scale * view.width), Math.round(scale * view.height)];
  const [x, y] = [(video.videoWidth - width) >> 1, (video.videoHeight - height) >> 1];

  /** @type {(id: string, share: number) => Rectangle} */
  const middleOf = (id, share) => {
    const mark = element(id, HTMLElement).getBoundingClientRect();
    const margin = (1 - share) / 2;
    return {
      x: Math.round(scale * (view.right - mark.right + margin * mark.width)),
      y: Math.round(scale * (mark.top - view.top + margin * mark.height)),
      width: Math.round(scale * share * mark.width),
      height: Math.round(scale * share * mark.height),
    };
  };
  const marks = { oval: middleOf("oval", 1), paper: middleOf("paper-mark", PAPER_READ) };
  return { ...marks, frame: await createImageBitmap(video, x, y, width, height) };
}

/**
 * Whether the point between the eyes is in the oval that fills a rectangle.
 * @param {Eyes} eyes
 * @param {Rectangle} oval
 */
export function isInOval({ left, right }, { x, y, width, height }) {
  const across = (left.x + right.x - 2 * x) / width - 1;
  const down = (left.y + right.y - 2 * y) / height - 1;
  return Math.hypot(across, down) <= 1;
}
