export * from "./bindings/index.js";
export { labAt } from "./skin/bar.js";
export { Bundled } from "./skin/bundled.js";
export { toCss, toSrgb } from "./skin/colour.js";
export { rank } from "./skin/ranking.js";
export { Session } from "./skin/session.js";
export { SkinTone } from "./skin/skin-tone.js";
