// The colour, and the slider that corrects it.
import { element, make, paint, show, write } from "./screens.js";
import { showShades } from "./shades.js";
import { labAt, toCss } from "./skintone/index.js";
import { ENDS, RESULT } from "./words.js";

/** @import { Answer, Lab } from "./skintone/api.js" */

/**
 * @typedef {object} Reading
 * @property {Answer & { settled?: boolean, disagree?: boolean }} answer
 * @property {boolean} withPaper
 * @property {OffscreenCanvas} portrait
 * @property {number} facesFound
 * @property {File} [file] The photo, unless it was the camera.
 */

const NOTCH_DELTA_E = 1; // at most: shades lie further apart, so a notch skips none
const LEAST_NOTCHES = 10; // each way

const slider = element("slider", HTMLInputElement);
const reset = element("reset", HTMLButtonElement);

/** @param {Reading} reading */
export function showResult({ answer, withPaper, portrait, facesFound, file }) {
  paint("face", portrait);
  element("face", HTMLElement).classList.toggle("mirrored", !file); // as the preview was
  const warnings = answer.advice.map(({ message }) => message);
  if (answer.disagree) warnings.push(RESULT.disagree);
  if (answer.settled === false && !warnings.length) warnings.push(RESULT.unsettled);
  if (facesFound > 1) warnings.push(RESULT.severalFaces);
  element("warnings", HTMLElement).replaceChildren(...warnings.map((text) => make("li", "", text)));
  element("offer", HTMLElement).hidden = withPaper || !answer.uncertain;
  element("with-paper", HTMLElement).hidden = !withPaper;

  const ends = endsOf(answer.axis);
  write("low-end", ends[0]);
  write("high-end", ends[1]);
  write("slider-label", answer.uncertain ? RESULT.unsure : RESULT.sure);
  const notches = notchesOf(answer.barLab);
  Object.assign(slider, { min: -notches, max: notches, value: 0 });
  const bar = answer.bar.map(toCss);
  for (const [name, colours] of Object.entries({ bar, low: bar[0], high: bar.at(-1) })) {
    slider.style.setProperty(`--${name}`, `${colours}`);
  }
  slider.oninput = () => follow(answer, slider.valueAsNumber / notches, ends);
  follow(answer, 0, ends);
  show("result");
}

/**
 * @param {Answer} answer
 * @param {number} position
 * @param {string[]} ends
 */
function follow(answer, position, ends) {
  const lab = labAt(answer, position);
  element("result", HTMLElement).style.setProperty("--skin", toCss(lab));
  write("lab", `L* ${lab.l.toFixed(1)}  a* ${lab.a.toFixed(1)}  b* ${lab.b.toFixed(1)}`);
  reset.disabled = !position;
  write("reset", position ? RESULT.reset : RESULT.unmoved);
  const best = showShades(answer, position);
  const moved = `${ends[position < 0 ? 0 : 1]}, ${Math.round(100 * Math.abs(position))}%`;
  const shade = best ? `. ${RESULT.bestShade}: ${best.name}` : "";
  slider.ariaValueText = (position ? moved : RESULT.unmoved) + shade;
}

/**
 * How many each way, for the bar's longest step.
 * @param {readonly Lab[]} bar
 */
function notchesOf(bar) {
  const steps = bar
    .slice(1)
    .map(({ l, a, b }, i) => Math.hypot(l - bar[i].l, a - bar[i].a, b - bar[i].b));
  const reach = (Math.max(...steps) * steps.length) / 2;
  return Math.max(Math.ceil(reach / NOTCH_DELTA_E), LEAST_NOTCHES);
}

/** @param {Lab} axis */
function endsOf(axis) {
  const parts = /** @type {const} */ (["l", "a", "b"]);
  const most = parts.reduce((a, b) => (Math.abs(axis[b]) > Math.abs(axis[a]) ? b : a));
  return axis[most] < 0 ? [...ENDS[most]].reverse() : ENDS[most];
}

/** @param {string} value */
function slideTo(value) {
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
}

reset.onclick = () => {
  slider.focus({ preventScroll: true }); // the button is about to be disabled
  slideTo("0");
};

// A finger moves the thumb as it lands, before the browser knows that it has come to scroll.
slider.onpointerdown = () => {
  const before = slider.value;
  slider.onpointercancel = () => slideTo(before);
};
