// An app with three bundles' packages. Tests' scripts see what it makes global.
import * as marks from "boxes-react-native";
import * as skin from "skintone-react-native";
import * as toys from "toy-react-native";

/** One of VisionCamera's frames, or plain bytes. */
function source({ data, ...rest }) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  if (!rest.pixelFormat) return { ...rest, data: bytes };
  const getPixelBuffer = () => bytes.buffer;
  return { isValid: true, orientation: "up", isMirrored: false, ...rest, getPixelBuffer };
}

/** In the form of Python's `answer`. */
function told(result) {
  if (result.refusal) return { reason: result.refusal.reason };
  return {
    eyes: [result.eyes.left, result.eyes.right].map(({ x, y }) => [x, y]),
    faces_found: result.facesFound,
    ...(result.person && { person: result.person }),
    lab: [result.lab.l, result.lab.a, result.lab.b],
    advice: result.advice.map(({ reason }) => reason),
    ranking: skin.rank(result, skin.Bundled.shades).matches.map(({ index }) => index),
  };
}

Object.assign(globalThis, { marks, skin, toys, source, told });
