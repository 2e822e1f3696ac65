// A shade finder. This file joins its buttons to the camera, the model and the screens.
import { CameraError, openCamera, readCamera } from "./camera.js";
import { model } from "./loading.js";
import { readWithPaper } from "./pointing.js";
import { portraitOf } from "./portrait.js";
import { showResult } from "./result.js";
import { element, paint, show, tell, write } from "./screens.js";
import { settings } from "./settings.js";
import { bitmapOf, PictureError } from "./skintone/index.js";
import { FIRST, onBack, PAPER, reach, START, step } from "./steps.js";
import { CAVEATS, MESSAGES, REFUSED, UNREADABLE, WAYS_BACK } from "./words.js";

/** @import { Reading } from "./result.js" */

const chooser = element("file", HTMLInputElement);
let current = new AbortController();
/** @type {Reading | undefined} The answer without paper, to go back to. */
let first;
let repeat = () => {};

/** @param {AbortSignal} signal */
async function fromCamera(signal) {
  tell("waiting", MESSAGES.asking);
  const stream = await openCamera(signal);
  signal.throwIfAborted();
  const skinTone = await model(signal);
  if (skinTone) conclude(await readCamera(stream, skinTone, step === PAPER, signal));
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function fromPhoto(file, signal) {
  const skinTone = await model(signal);
  if (!skinTone) return;
  tell("waiting", MESSAGES.reading);
  const picture = await bitmapOf(file);
  try {
    let answer = await skinTone.estimate(picture);
    signal.throwIfAborted();
    if (answer.refusal) {
      const { reason, message } = answer.refusal;
      return tell("problem", REFUSED[reason] ?? [MESSAGES.failed[0], message]);
    }
    const withPaper = step === PAPER;
    if (withPaper) answer = await readWithPaper(picture, answer.eyes, skinTone, signal);
    const portrait = portraitOf(picture, answer.eyes);
    conclude({ answer, withPaper, portrait, facesFound: answer.facesFound, file });
  } finally {
    picture.close();
  }
}

/** @param {Reading} reading */
function conclude(reading) {
  if (!reading.withPaper) first = reading;
  showResult(reading);
}

/**
 * Ends whatever was going on, and runs `task` in a step. However that ends, the camera goes off.
 * @param {number} next
 * @param {(signal: AbortSignal) => unknown} task
 */
async function begin(next, task) {
  current.abort();
  reach(next);
  repeat = () => begin(next, task);
  for (const button of document.querySelectorAll("[data-action=back]")) {
    button.textContent = step === PAPER ? WAYS_BACK.toFirst : WAYS_BACK.toStart;
  }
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

/** @param {File | undefined} file */
function read(file) {
  if (file) begin(Math.max(step, FIRST), (signal) => fromPhoto(file, signal));
}

const actions = {
  start() {
    first = undefined;
    paint("face");
    begin(START, () => show("start"));
  },
  back() {
    if (step === PAPER) begin(FIRST, () => first && showResult(first));
    else actions.start();
  },
  paper() {
    element("same-photo", HTMLElement).hidden = !first?.file;
    begin(PAPER, () => show("guide"));
  },
  camera: () => begin(Math.max(step, FIRST), fromCamera),
  retry: () => repeat(),
  choose: () => chooser.click(),
  reuse: () => read(first?.file),
};
for (const [name, action] of Object.entries(actions)) {
  for (const button of document.querySelectorAll(`[data-action=${name}]`)) {
    button.addEventListener("click", action);
    button.removeAttribute("disabled");
  }
}
onBack(actions.back);
chooser.addEventListener("change", () => {
  read(chooser.files?.[0]);
  chooser.value = ""; // so that the same file can be chosen again
});
element("not-started", HTMLElement).remove();
write("caveat", settings.starter ? CAVEATS.starter : CAVEATS.trained);
