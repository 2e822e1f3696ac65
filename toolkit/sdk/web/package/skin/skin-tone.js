import * as models from "../bindings/models.js";
import { bitmapOf } from "../engine/picture.js";
import { rank } from "./ranking.js";
import { checkedReference } from "./reference.js";
import { startWorker } from "./start.js";

/** @import { Eyes } from "../api.js" */

/** @type {typeof import("../api.js").SkinTone} */
export const SkinTone = {
  async load({ progress, signal } = {}) {
    const calls = startWorker();
    const close = () => calls.close();
    if (signal?.aborted) close();
    signal?.addEventListener("abort", close);
    try {
      const { SkinToneModel, FaceFinderModel, SkinReferenceModel, PhotoQualityModel } = models;
      const files = [SkinToneModel, FaceFinderModel, SkinReferenceModel, PhotoQualityModel];
      const urls = files.map(({ url }) => url);
      await calls.call("open", urls, { progress });
    } catch (error) {
      close();
      throw signal?.reason ?? error; // React Native's signals have no reason
    } finally {
      signal?.removeEventListener("abort", close);
    }
    return {
      async estimate(source, given, surface) {
        const eyes = given && ordered(given);
        const reference = surface && checkedReference(surface);
        const bitmap = await bitmapOf(source);
        return calls.call("estimate", { bitmap, eyes, reference }, { transfer: [bitmap] });
      },
      async follow(frame, surface) {
        const reference = surface && checkedReference(surface);
        const bitmap = await bitmapOf(frame);
        return calls.call("follow", { bitmap, reference }, { transfer: [bitmap] });
      },
      rank,
      close,
    };
  },
};

/**
 * Detectors disagree on whose left is meant, so given eyes are taken for an upright face's.
 * @param {Eyes} eyes
 * @returns {Eyes}
 */
function ordered(eyes) {
  const points = [eyes.left, eyes.right].map((eye) => ({ x: eye?.x, y: eye?.y }));
  if (!points.every(({ x, y }) => Number.isFinite(x) && Number.isFinite(y))) {
    throw new TypeError("Give the eyes as { left: { x, y }, right: { x, y } }, in pixels.");
  }
  const [left, right] = points.sort((a, b) => a.x - b.x || a.y - b.y);
  return { left, right };
}
