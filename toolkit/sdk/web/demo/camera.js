// The live camera: frames go into a session until its answer settles.
import { portraitOf } from "./portrait.js";
import { element, show, write } from "./screens.js";
import { Session } from "./skintone/index.js";
import { capture, isInOval } from "./viewfinder.js";
import { CAMERA_TITLES, HINTS, MESSAGES } from "./words.js";

/** @import { Reading } from "./result.js" */
/** @import { SkinTone } from "./skintone/api.js" */

const WARM_UP_MS = 800; // a camera's exposure and white balance take a moment
const BETWEEN_FRAMES_MS = 250; // neighbouring frames would only repeat each other
const FROZEN_MS = 3000;
const BLACK_LEVEL = 24; // of 255

const video = element("video", HTMLVideoElement);
const progress = element("progress", HTMLProgressElement);
const finish = element("finish", HTMLButtonElement);
const ready = element("ready", HTMLButtonElement);

export class CameraError extends Error {
  /** @param {readonly [string, string]} words */
  constructor(words) {
    super(words[0]);
    this.words = words;
  }
}

/**
 * Asks for the front camera. It is switched off when `signal` aborts.
 * @param {AbortSignal} signal
 */
export async function openCamera(signal) {
  if (!isSecureContext) throw new CameraError(MESSAGES.insecure);
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: "user", width: 1280, height: 720 } })
    .catch((/** @type {Error} */ { name }) => {
      if (name === "NotAllowedError") throw new CameraError(MESSAGES.denied);
      throw new CameraError(name === "NotFoundError" ? MESSAGES.noCamera : MESSAGES.busy);
    });
  const stop = () => {
    for (const track of stream.getTracks()) track.stop();
    if (video.srcObject === stream) video.srcObject = null;
  };
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
  return stream;
}

/**
 * Reads frames until the answer settles, or the user takes it as it is.
 * @param {MediaStream} stream
 * @param {SkinTone} skinTone
 * @param {boolean} withPaper
 * @param {AbortSignal} signal
 * @returns {Promise<Reading>}
 */
export async function readCamera(stream, skinTone, withPaper, signal) {
  /** @type {Promise<"taken">} */
  const taken = new Promise((resolve) => {
    finish.onclick = () => resolve("taken");
  });
  await startPreview(stream, withPaper);
  const session = new Session();
  /** @type {(Pick<Reading, "portrait" | "facesFound"> & { number: number })[]} */
  let seen = []; // the session's frames, the newest first
  /** @type {Reading | undefined} */
  let reading;
  for (let delay = WARM_UP_MS; ; delay = BETWEEN_FRAMES_MS) {
    const event = await Promise.race([taken, nextFrame(stream, delay, signal)]);
    if (event === "taken" && reading) return reading;
    const isReady = ready.hidden; // until then, a pale wall in the box would pass for paper
    const look = event === "frame" ? await readFrame(skinTone, withPaper) : { hint: HINTS.frozen };
    signal.throwIfAborted();
    if (!look.estimate || !isReady) {
      write("hint", look.hint === HINTS.good ? HINTS.holdPaper : look.hint);
      continue;
    }
    const answer = session.add(look.estimate);
    write("hint", answer.disagree ? HINTS.disagree : look.hint);
    const number = seen.length ? seen[0].number + 1 : 0;
    seen.unshift({ number, portrait: look.portrait, facesFound: look.estimate.facesFound });
    seen = seen.slice(0, answer.frames + answer.leftOut.length);
    const [counted] = seen.filter((one) => !answer.leftOut.includes(one.number));
    reading = { answer, withPaper, ...counted };
    if (answer.settled) return reading;
    finish.disabled = false;
    progress.value = answer.advice.length || answer.disagree ? 0 : 1 - 0.65 ** answer.frames;
  }
}

/**
 * @param {MediaStream} stream
 * @param {boolean} withPaper
 */
function startPreview(stream, withPaper) {
  finish.disabled = true;
  [ready.hidden, finish.hidden] = [!withPaper, withPaper];
  ready.onclick = () => {
    [ready.hidden, finish.hidden] = [true, false];
    element("camera-title", HTMLElement).focus({ preventScroll: true });
  };
  progress.value = 0;
  element("camera", HTMLElement).classList.toggle("with-paper", withPaper);
  write("camera-title", withPaper ? CAMERA_TITLES.withPaper : CAMERA_TITLES.alone);
  write("hint", HINTS.starting);
  show("camera");
  video.srcObject = stream;
  return video.play();
}

/**
 * What to tell the user, and the frame's estimate if it is of the face in the oval.
 * @param {SkinTone} skinTone
 * @param {boolean} withPaper
 */
async function readFrame(skinTone, withPaper) {
  const { frame, oval, paper } = await capture();
  try {
    const estimate = await skinTone.follow(frame, withPaper ? paper : undefined);
    if (estimate.refusal) {
      const { reason } = estimate.refusal;
      return { hint: HINTS[reason === "no_face" && isBlack(frame) ? "too_dark" : reason] };
    }
    if (!isInOval(estimate.eyes, oval)) {
      return { hint: estimate.facesFound > 1 ? HINTS.severalFaces : HINTS.no_face };
    }
    const hint = HINTS[estimate.advice[0]?.reason ?? "good"];
    return { hint, estimate, portrait: portraitOf(frame, estimate.eyes) };
  } finally {
    frame.close();
  }
}

/**
 * Whether no face could be seen anywhere in it, as with a covered lens.
 * @param {ImageBitmap} frame
 */
function isBlack(frame) {
  const context = new OffscreenCanvas(16, 16).getContext("2d");
  context?.drawImage(frame, 0, 0, 16, 16);
  return context?.getImageData(0, 0, 16, 16).data.every((v, i) => v < BLACK_LEVEL || i % 4 === 3);
}

/**
 * Waits, and then for a new frame: a frozen picture would agree with itself.
 * @param {MediaStream} stream
 * @param {number} delay
 * @param {AbortSignal} signal
 * @returns {Promise<"frame" | "frozen">}
 */
function nextFrame(stream, delay, signal) {
  return new Promise((resolve, reject) => {
    const [track] = stream.getVideoTracks();
    track.onended = () => reject(new CameraError(MESSAGES.busy));
    signal.onabort = () => reject(signal.reason);
    if (track.readyState === "ended") throw new CameraError(MESSAGES.busy);
    setTimeout(() => {
      video.requestVideoFrameCallback(() => resolve("frame"));
      setTimeout(resolve, FROZEN_MS, "frozen");
    }, delay);
  });
}
