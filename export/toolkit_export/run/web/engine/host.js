// What the self-test asks of the browser.
import { misreadings } from "./misreading.js";
import { readPicture } from "./picture.js";

export const LANE = "web";
const RUNTIME = "LiteRT.js 2.5.3 (the browser's runtime, not Core ML or the Android library)";

/**
 * Browsers hide the device's model, and give a made-up version of its system.
 * @returns {Pick<import("./api.js").Run, "device" | "execution" | "runtime">}
 */
export function setting() {
  const { userAgent, maxTouchPoints, hardwareConcurrency } = navigator;
  const agent = maxTouchPoints > 1 ? userAgent.replace("Macintosh", "iPad") : userAgent;
  const mobile = /iPhone|iPad|Android/.exec(agent)?.[0];
  const system = mobile ?? /Windows|Macintosh|CrOS|Linux/.exec(agent)?.[0] ?? "Unknown system";
  const browser = /(Firefox|FxiOS|CriOS|Chrome|Version)\/\d+/.exec(agent)?.[0] ?? "unknown browser";
  // WebKitGTK calls itself Safari, with a version that no Safari has had.
  const isGtk = system === "Linux" && browser.startsWith("Version");
  const name = isGtk ? "WebKitGTK" : browser.replace("Version", "Safari").replace("/", " ");
  return {
    device: `${system}, ${hardwareConcurrency} cores, ${name}`,
    execution: mobile ? "device" : "native",
    runtime: RUNTIME,
  };
}

/** @param {string} url A worker would take it from its own folder. */
export const absolute = (url) => new URL(url, location.href).href;

/** @param {import("./api.js").Picture & { data: Uint8ClampedArray<ArrayBuffer> }} picture */
export const sourceOf = ({ width, height, data }) => new ImageData(data, width, height);

export const photoFaults = () => misreadings(readPicture);

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function digest(bytes) {
  if (!isSecureContext) throw new Error("The self-test needs a page on HTTPS or on localhost.");
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
}
