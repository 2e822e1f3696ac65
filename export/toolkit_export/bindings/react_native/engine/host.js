// What the self-test asks of the phone.
import { sha256 as digestOf } from "@noble/hashes/sha2.js";
import { Platform } from "react-native";

export const LANE = "react-native";

export function setting() {
  const model = Platform.OS === "android" ? Platform.constants.Model : undefined;
  return /** @type {const} */ ({
    device: model ? `${model}, Android API ${Platform.Version}` : `iOS ${Platform.Version}`,
    execution: model?.startsWith("sdk_") ? "emulated" : "device",
    runtime: "react-native-fast-tflite 3.0",
  });
}

/** @param {string} url */
export const absolute = (url) => url;

/** @param {import("./api.js").Picture} picture */
export const sourceOf = (picture) => picture;

/** @type {() => Promise<string[]>} This package decodes no files. */
export const photoFaults = async () => [];

/** @param {Uint8Array} bytes */
export const digest = async (bytes) => digestOf(bytes);
