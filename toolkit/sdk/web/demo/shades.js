// The shades that follow the slider: the best with its neighbours, the nearest, and all of them.
import { element, make, write } from "./screens.js";
import { settings } from "./settings.js";
import { Bundled, rank, toCss } from "./skintone/index.js";
import { RESULT } from "./words.js";

/** @import { Answer, Match, Shade } from "./skintone/api.js" */

/**
 * @typedef {object} Settings
 * @property {boolean} starter Whether the model is the toolkit's starter.
 * @property {{ shades: Shade[], webColours: boolean } | null} catalogue In place of the bundle's.
 */

const SHADES_SHOWN = 5;

const { shades, webColours } = settings.catalogue ?? Bundled;
const lightestFirst = [...shades].sort((one, other) => other.lab.l - one.lab.l);
const tiles = new Map(lightestFirst.map((shade) => [shade, item(shade)]));

element("all-shades", HTMLElement).replaceChildren(...tiles.values());
write("all-title", RESULT.allShades(shades.length));
element("more", HTMLElement).hidden = !shades.length;

/**
 * Gives the best shade.
 * @param {Answer} answer
 * @param {number} position
 * @returns {Shade | undefined}
 */
export function showShades(answer, position) {
  const { matches, nothingClose, cooler, warmer } = rank(answer, shades, position);
  const best = matches.at(0);
  const bestFit = best?.close ? RESULT.best : RESULT.nearest;
  /** @type {[Match | undefined, string, string][]} */
  const trio = [
    [cooler, "cooler", RESULT.cooler],
    [best, "best", bestFit],
    [warmer, "warmer", RESULT.warmer],
  ];
  element("trio", HTMLElement).replaceChildren(
    ...trio.flatMap(([match, kind, fit]) => (match ? item(match.shade, kind, fit) : [])),
  );
  const rows = matches
    .slice(0, SHADES_SHOWN)
    .map(({ shade, close }, place) =>
      place ? item(shade, "", close ? RESULT.close : RESULT.far) : item(shade, "best", bestFit),
    );
  element("shades", HTMLElement).replaceChildren(...rows);
  for (const [shade, tile] of tiles) tile.ariaCurrent = shade === best?.shade ? "true" : null;

  const notes = [nothingClose && RESULT.nothingClose, webColours && RESULT.webColours];
  write("shades-note", shades.length ? notes.filter(Boolean).join(" ") : RESULT.noShades);
  return best?.shade;
}

/** @param {Shade} shade */
function item({ name, lab }, kind = "", fit = "") {
  const chip = make("span", "chip");
  chip.style.backgroundColor = toCss(lab);
  return make("li", kind, chip, make("bdi", "name", name), " ", make("span", "fit", fit));
}
