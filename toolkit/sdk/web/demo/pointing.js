// The user points at the sheet of paper in a photo, with a finger, a mouse or the arrow keys.
import { element, paint, show, write } from "./screens.js";
import { POINTING, SPOTS } from "./words.js";

/** @import { Estimate, Eyes, Point, SkinTone } from "./skintone/api.js" */

const SPOT_SIDE = 0.4; // in distances between the eyes
const LEAST_SIDE = 16; // pixels
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const photo = element("photo", HTMLCanvasElement);
const spot = element("spot", HTMLElement);
const confirm = element("confirm", HTMLButtonElement);

/**
 * Shows the photo until a spot is chosen that can serve, and gives the estimate with it.
 * @param {ImageBitmap} picture
 * @param {Eyes} eyes
 * @param {SkinTone} skinTone
 * @param {AbortSignal} signal
 * @returns {Promise<Estimate>}
 */
export async function readWithPaper(picture, eyes, skinTone, signal) {
  paint("photo", picture);
  signal.addEventListener("abort", () => paint("photo"));
  const chosen = movableSpot(picture, eyes);
  show("pointing");
  for (;;) {
    await new Promise((resolve, reject) => {
      confirm.onclick = resolve;
      signal.onabort = () => reject(signal.reason);
    });
    write("spot-advice", "");
    const estimate = await skinTone.estimate(picture, undefined, chosen());
    signal.throwIfAborted();
    if (!estimate.refusal) return estimate;
    write("spot-advice", SPOTS[estimate.refusal.reason] ?? estimate.refusal.message);
  }
}

/**
 * Puts the square beside the face, and gives a function that tells where it is now.
 * @param {ImageBitmap} picture
 * @param {Eyes} eyes
 */
function movableSpot({ width, height }, { left, right }) {
  const apart = Math.hypot(right.x - left.x, right.y - left.y);
  const side = Math.max(Math.round(SPOT_SIDE * apart), LEAST_SIDE);
  let [x, y] = [0, 0];

  /** @param {Point} middle */
  function place(middle) {
    x = Math.round(Math.min(Math.max(middle.x - side / 2, 0), width - side));
    y = Math.round(Math.min(Math.max(middle.y - side / 2, 0), height - side));
    const [across, down] = [(100 * (x + side / 2)) / width, (100 * (y + side / 2)) / height];
    spot.style.left = `${across}%`;
    spot.style.top = `${down}%`;
    spot.ariaValueNow = across.toFixed();
    spot.ariaValueText = POINTING.place(across.toFixed(), down.toFixed());
    write("spot-advice", "");
  }

  const holder = element("photo-holder", HTMLElement);
  holder.style.setProperty("--shape", `${width / height}`);
  spot.style.width = `${(100 * side) / width}%`;
  const pointAt = (/** @type {MouseEvent} */ { clientX, clientY }) => {
    const shown = photo.getBoundingClientRect();
    const scale = width / shown.width;
    place({ x: scale * (clientX - shown.left), y: scale * (clientY - shown.top) });
  };
  holder.onclick = pointAt;
  holder.onpointermove = (event) => {
    // A finger drags the square alone, since elsewhere it scrolls the page.
    if (event.buttons && (event.pointerType === "mouse" || event.target === spot)) pointAt(event);
  };
  spot.onkeydown = (event) => {
    if (event.key === "Enter") confirm.click();
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    place({ x: x + ((1 + arrow[0]) * side) / 2, y: y + ((1 + arrow[1]) * side) / 2 });
  };
  const between = (left.x + right.x) / 2;
  place({ x: between + (between > width / 2 ? -2 : 2) * apart, y: left.y + apart / 2 });
  return () => ({ x, y, width: side, height: side });
}
