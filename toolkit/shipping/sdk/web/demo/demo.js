// A shade finder. This file joins its buttons to the camera, the model and the screens.
import { CameraError, openCamera, readCamera } from "./camera.js";
import { clearFace, drawFace, showResult } from "./result.js";
import { element, show, tell, write } from "./screens.js";
import { settings } from "./settings.js";
import { PictureError, SkinTone } from "./skintone/index.js";
import { CAVEATS, MESSAGES, UNREADABLE } from "./words.js";

const chooser = element("file", HTMLInputElement);
let current = new AbortController();

/** @type {Promise<import("./skintone/api.js").SkinTone | undefined>} */
let loading = load(); // at once, while the user reads

function load() {
  return SkinTone.load().catch((error) => void console.error(error));
}

/**
 * The model, or else a screen that says that it did not load. The next use tries again.
 * @param {AbortSignal} signal
 */
async function model(signal) {
  tell("waiting", MESSAGES.loading);
  loading = loading.then((loaded) => loaded ?? load());
  const skinTone = await loading;
  signal.throwIfAborted();
  if (!skinTone) tell("problem", MESSAGES.notLoaded);
  return skinTone;
}

/** @param {AbortSignal} signal */
async function fromCamera(signal) {
  tell("waiting", MESSAGES.asking);
  const stream = await openCamera(signal);
  signal.throwIfAborted();
  const skinTone = await model(signal);
  if (skinTone) showResult(await readCamera(stream, skinTone, signal));
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function fromPhoto(file, signal) {
  const skinTone = await model(signal);
  if (!skinTone) return;
  tell("waiting", MESSAGES.reading);
  const estimate = await skinTone.estimate(file);
  signal.throwIfAborted();
  if (estimate.refusal) return tell("problem", MESSAGES[estimate.refusal.reason]);
  const picture = await createImageBitmap(file);
  if (!signal.aborted) {
    drawFace(picture, estimate.eyes);
    showResult(estimate);
  }
  picture.close();
}

/**
 * Ends whatever was going on, and runs `task`. However that ends, the camera goes off.
 * @param {(signal: AbortSignal) => unknown} task
 */
async function begin(task) {
  current.abort();
  clearFace();
  const own = new AbortController();
  current = own;
  try {
    await task(own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    if (error instanceof CameraError) return tell("problem", error.words);
    if (error instanceof PictureError) return tell("problem", [UNREADABLE, error.message]);
    console.error(error);
    tell("problem", MESSAGES.failed);
  } finally {
    own.abort();
  }
}

const actions = {
  start: () => begin(() => show("start")),
  camera: () => begin(fromCamera),
  choose: () => chooser.click(),
};
for (const [name, action] of Object.entries(actions)) {
  for (const button of document.querySelectorAll(`[data-action=${name}]`)) {
    button.addEventListener("click", action);
  }
}
chooser.addEventListener("change", () => {
  const file = chooser.files?.[0];
  chooser.value = ""; // so that the same file can be chosen again
  if (file) begin((signal) => fromPhoto(file, signal));
});
write("caveat", settings.starter ? CAVEATS.starter : CAVEATS.trained);
