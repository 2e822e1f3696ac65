// The colour, the slider, and the shades that follow it.
import { element, show, write } from "./screens.js";
import { settings } from "./settings.js";
import { Bundled, rank, toCss } from "./skintone/index.js";
import { ENDS, RESULT } from "./words.js";

/** @import { Answer, Eyes, Lab, Match, Shade } from "./skintone/api.js" */

/**
 * @typedef {object} Settings
 * @property {boolean} starter Whether the model is the toolkit's starter.
 * @property {{ shades: Shade[], webColours: boolean } | null} catalogue In place of the bundle's.
 */

const SHADES_SHOWN = 5;

const { shades, webColours } = settings.catalogue ?? Bundled;
const slider = element("slider", HTMLInputElement);
const face = element("face", HTMLCanvasElement);

/** @param {Answer & { facesFound: number, settled?: boolean }} answer */
export function showResult(answer) {
  const warnings = answer.advice.map(({ message }) => message);
  if (answer.settled === false && !warnings.length) warnings.push(RESULT.unsettled);
  if (answer.facesFound > 1) warnings.push(RESULT.severalFaces);
  element("warnings", HTMLElement).replaceChildren(...warnings.map((text) => make("li", "", text)));

  const ends = endsOf(answer.axis);
  write("low-end", ends[0]);
  write("high-end", ends[1]);
  write("slider-label", answer.uncertain ? RESULT.unsure : RESULT.sure);
  slider.style.background = `linear-gradient(to right, ${answer.bar.map(toCss)})`;
  slider.value = "0";
  slider.oninput = () => follow(answer, ends);
  follow(answer, ends);
  show("result");
}

/**
 * @param {Answer} answer
 * @param {string[]} ends
 */
function follow(answer, ends) {
  const position = slider.valueAsNumber;
  const { lab, matches, nothingClose } = rank(answer, shades, position);
  element("swatch", HTMLElement).style.backgroundColor = toCss(lab);
  write("lab", `L* ${lab.l.toFixed(1)}  a* ${lab.a.toFixed(1)}  b* ${lab.b.toFixed(1)}`);
  element("shades", HTMLElement).replaceChildren(...matches.slice(0, SHADES_SHOWN).map(row));
  const notes = [nothingClose && RESULT.nothingClose, webColours && RESULT.webColours];
  write("shades-note", shades.length ? notes.filter(Boolean).join(" ") : RESULT.noShades);

  const moved = `${ends[position < 0 ? 0 : 1]}, ${Math.round(100 * Math.abs(position))}%`;
  const best = matches.length ? `. ${RESULT.bestShade}: ${matches[0].shade.name}` : "";
  slider.setAttribute("aria-valuetext", (position ? moved : RESULT.unmoved) + best);
}

/**
 * @param {Match} match
 * @param {number} place
 */
function row({ shade, close }, place) {
  const best = close && place === 0;
  const chip = make("span", "chip");
  chip.style.backgroundColor = toCss(shade.lab);
  const fit = make("span", "fit", best ? RESULT.best : close ? RESULT.close : RESULT.far);
  return make("li", best ? "best" : "", chip, make("bdi", "name", shade.name), " ", fit);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} content Strings stay text.
 */
function make(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/** @param {Lab} axis */
function endsOf(axis) {
  const parts = /** @type {const} */ (["l", "a", "b"]);
  const most = parts.reduce((a, b) => (Math.abs(axis[b]) > Math.abs(axis[a]) ? b : a));
  return axis[most] < 0 ? [...ENDS[most]].reverse() : ENDS[most];
}

/**
 * Keeps a small upright copy of the face, to show beside its colour.
 * @param {ImageBitmap} picture
 * @param {Eyes} eyes
 */
export function drawFace(picture, { left, right }) {
  const context = clearFace();
  const scale = (0.3 * face.width) / Math.hypot(right.x - left.x, right.y - left.y);
  context?.translate(0.35 * face.width, 0.42 * face.height);
  context?.rotate(-Math.atan2(right.y - left.y, right.x - left.x));
  context?.scale(scale, scale);
  context?.drawImage(picture, -left.x, -left.y);
}

export function clearFace() {
  const context = face.getContext("2d");
  context?.resetTransform();
  context?.clearRect(0, 0, face.width, face.height);
  return context && Object.assign(context, { imageSmoothingQuality: "high" });
}
