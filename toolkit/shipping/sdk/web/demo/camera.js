// The live camera: frames go into a session until its answer settles.
import { drawFace } from "./result.js";
import { element, show, write } from "./screens.js";
import { Session } from "./skintone/index.js";
import { HINTS, MESSAGES } from "./words.js";

/** @import { Combined, SkinTone } from "./skintone/api.js" */

const WARM_UP_MS = 800; // a camera's exposure and white balance take a moment
const BETWEEN_FRAMES_MS = 250; // neighbouring frames would only repeat each other

const video = element("video", HTMLVideoElement);
const progress = element("progress", HTMLProgressElement);
const finish = element("finish", HTMLButtonElement);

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
 * @param {AbortSignal} signal
 */
export async function readCamera(stream, skinTone, signal) {
  let taken = false;
  finish.onclick = () => {
    taken = true;
  };
  finish.disabled = true;
  progress.value = 0;
  write("hint", HINTS.starting);
  show("camera");
  video.srcObject = stream;
  await video.play();

  const session = new Session();
  /** @type {Combined | undefined} */
  let answer;
  let facesFound = 1;
  await nextFrame(stream, WARM_UP_MS, signal);
  while (!answer || !(answer.settled || taken)) {
    await nextFrame(stream, BETWEEN_FRAMES_MS, signal);
    const frame = await createImageBitmap(video);
    try {
      const estimate = await skinTone.estimate(frame);
      signal.throwIfAborted();
      if (estimate.refusal) {
        write("hint", HINTS[estimate.refusal.reason]);
        continue;
      }
      write("hint", HINTS[estimate.advice[0]?.reason ?? "good"]);
      drawFace(frame, estimate.eyes);
      facesFound = estimate.facesFound;
      answer = session.add(estimate);
      finish.disabled = false;
      progress.value = answer.advice.length ? 0 : 1 - 0.65 ** answer.frames;
    } finally {
      frame.close();
    }
  }
  return { ...answer, facesFound };
}

/**
 * Waits, and then for a new frame: a frozen picture would agree with itself.
 * @param {MediaStream} stream
 * @param {number} delay
 * @param {AbortSignal} signal
 */
function nextFrame(stream, delay, signal) {
  return new Promise((resolve, reject) => {
    const [track] = stream.getVideoTracks();
    track.onended = () => reject(new CameraError(MESSAGES.busy));
    signal.onabort = () => reject(signal.reason);
    if (track.readyState === "ended") throw new CameraError(MESSAGES.busy);
    setTimeout(() => video.requestVideoFrameCallback(resolve), delay);
  });
}
