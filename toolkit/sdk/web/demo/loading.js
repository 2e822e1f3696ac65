// Downloads the model while the user reads the first screen.
import { element, tell } from "./screens.js";
import { SkinTone } from "./skintone/index.js";
import { MESSAGES } from "./words.js";

/** @import * as api from "./skintone/api.js" */

const PATIENCE_MS = 10_000; // with nothing arriving

const download = element("download", HTMLProgressElement);
const retry = element("retry", HTMLButtonElement);

/** @type {api.SkinTone | undefined} */
let loaded;
let onProgress = () => {};
let loading = load();

function load() {
  const attempt = new AbortController();
  const progress = (/** @type {number} */ share) => {
    download.value = share;
    onProgress();
  };
  download.value = 0;
  const done = SkinTone.load({ progress, signal: attempt.signal }).then(
    (skinTone) => {
      loaded = skinTone;
    },
    (error) => {
      if (!attempt.signal.aborted) console.error(error);
      attempt.abort();
    },
  );
  return { attempt, done };
}

/**
 * The model, or else a screen that says that it did not load. After a failure, or if the user
 * gives up waiting, the download starts again.
 * @param {AbortSignal} signal
 * @returns {Promise<api.SkinTone | undefined>}
 */
export async function model(signal) {
  if (loaded) return loaded;
  if (loading.attempt.signal.aborted) loading = load();
  const { attempt, done } = loading;
  let again = false;
  signal.addEventListener("abort", () => attempt.abort());
  retry.onclick = () => {
    again = true;
    attempt.abort();
  };
  await showProgress(done);
  signal.throwIfAborted();
  if (again) return model(signal);
  if (!loaded) tell("problem", MESSAGES.notLoaded, true);
  return loaded;
}

/** @param {Promise<void>} done */
async function showProgress(done) {
  /** @param {boolean} stalled */
  function say(stalled) {
    retry.hidden = !stalled;
    tell("waiting", stalled ? MESSAGES.stalled : MESSAGES.loading);
  }
  let timer = setTimeout(say, PATIENCE_MS, true);
  onProgress = () => {
    if (!retry.hidden) say(false);
    clearTimeout(timer);
    timer = setTimeout(say, PATIENCE_MS, true);
  };
  download.hidden = false;
  say(false);
  await done;
  clearTimeout(timer);
  onProgress = () => {};
  download.hidden = retry.hidden = true;
}
