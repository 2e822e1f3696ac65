// The search for faces, around the finder's graph.
import { resample } from "../bindings/resampling.js";
import { viewOf } from "./alignment.js";
import {
  distance,
  eyeDistance,
  midpoint,
  minus,
  movedFrom,
  plus,
  scaled,
  times,
} from "./points.js";
import * as rules from "./rules.js";
import { VIEW } from "./rules.js";

/** @import { Eyes, FaceFinderInputs, FaceFinderOutputs, Picture, Point } from "../api.js" */
/** @import { View } from "../bindings/resampling.js" */
/** @typedef {(view: View) => Promise<FaceFinderOutputs>} Look */
/** @typedef {{ eyes: Eyes, covered: boolean, belief: number }} Found */
/** @typedef {(side: number, known: Found[]) => Promise<Found[]>} Sweep Gives the other faces. */

/**
 * The faces of the first stage that finds any, and their company. The largest comes first.
 * @param {Picture} picture
 * @param {(inputs: FaceFinderInputs) => Promise<FaceFinderOutputs>} graph
 * @param {Eyes} [near] Look only for one face, near these eyes.
 * @returns {Promise<Found[]>}
 */
export async function findFaces(picture, graph, near) {
  /** @type {Look} */
  const look = (view) => graph({ image: resample(picture, view, VIEW, rules.VIEW_SAMPLES) });
  if (near) return examine(look, near).then((one) => (one ? [one] : []));
  const longest = Math.max(picture.width, picture.height);
  for (const [zoom, turn] of rules.STAGES.filter(([, , least]) => longest > least)) {
    /** @type {Sweep} */
    const sweep = async (side, known) => {
      const columns = middles(picture.width, side);
      const tiles = middles(picture.height, side).flatMap((y) => columns.map((x) => ({ x, y })));
      return confirmed(look, await proposals(look, tiles, scaled(turn, side / VIEW)), known);
    };
    const found = await sweep(longest / zoom, []);
    if (found.length) {
      found.push(...(await company(picture, sweep, longest / zoom, found)));
      return found.sort((a, b) => eyeDistance(b.eyes) - eyeDistance(a.eyes));
    }
  }
  return [];
}

/**
 * The faces that a stage missed because its tiles, of this side, showed them too small.
 * @param {Picture} picture
 * @param {Sweep} sweep
 * @param {number} side
 * @param {Found[]} found
 */
async function company({ width, height }, sweep, side, found) {
  const [shortest, longest] = [Math.min(width, height), Math.max(width, height)];
  const largest = Math.max(...found.map(({ eyes }) => eyeDistance(eyes)));
  let closer = Math.max(rules.COMPANY_SIDE * largest, longest / rules.MOST_ZOOM, rules.LEAST_SIDE);
  if (closer < shortest && shortest < rules.ONE_ROW * closer) closer = shortest;
  if (closer >= rules.WORTH_A_SWEEP * side) return [];
  const others = await sweep(closer, found);
  return others.filter(({ covered, belief }) => !covered || belief >= rules.MIN_COVERED_COMPANY);
}

/**
 * Where tiles lie along one side of the photo: evenly from end to end, or one in the middle.
 * @param {number} length
 * @param {number} side
 */
function middles(length, side) {
  const gaps = Math.ceil((length - side) / (rules.TILE_STRIDE * side) - 1e-6);
  if (gaps < 1) return [length / 2];
  return Array.from({ length: gaps + 1 }, (_, i) => side / 2 + ((length - side) * i) / gaps);
}

/**
 * Guesses from all the tiles, the likeliest first.
 * @param {Look} look
 * @param {Point[]} tiles
 * @param {Point} step
 */
async function proposals(look, tiles, step) {
  const guesses = [];
  for (const middle of tiles) {
    const view = { origin: minus(middle, times(step, { x: VIEW / 2, y: VIEW / 2 })), step };
    const outputs = await look(view);
    for (const [cell, score] of outputs.scores.entries()) {
      if (score >= rules.MIN_SCORE) {
        guesses.push({ score, eyes: inPhoto(outputs.proposals.subarray(4 * cell), view) });
      }
    }
  }
  return guesses.sort((a, b) => b.score - a.score).map(({ eyes }) => eyes);
}

/**
 * @param {Look} look
 * @param {Eyes[]} guesses
 * @param {Found[]} known
 */
async function confirmed(look, guesses, known) {
  const found = [...known];
  const isKnown = (/** @type {Eyes} */ eyes) =>
    found.some((one) => distance(midpoint(eyes), midpoint(one.eyes)) < eyeDistance(one.eyes));
  let tries = 0;
  for (const guess of guesses) {
    if (tries < rules.MOST_TRIES && !isKnown(guess)) {
      tries++;
      const one = await examine(look, guess);
      if (one && !isKnown(one.eyes)) found.push(await rightWayUp(look, one));
    }
  }
  return found.slice(known.length);
}

/**
 * Upside down, eyes above a bare forehead can pass for a masked face, and the reverse.
 * @param {Look} look
 * @param {Found} found
 */
async function rightWayUp(look, found) {
  if (!found.covered) return found;
  const turned = await examine(look, { left: found.eyes.right, right: found.eyes.left });
  return turned && turned.belief > found.belief ? turned : found;
}

/**
 * Looks closely at a guess, and then at each better guess, until the eyes stay put.
 * @param {Look} look
 * @param {Eyes} guess
 * @returns {Promise<Found | undefined>}
 */
async function examine(look, guess) {
  for (let earlier = 0; earlier < rules.MOST_CLOSE_UPS; earlier++) {
    const view = viewOf(guess, rules.VIEW_EYES);
    const outputs = await look(view);
    if (!(outputs.face >= rules.MIN_HOPE)) return undefined;
    const eyes = inPhoto(outputs.eyes, view);
    if (earlier && movedFrom(guess, eyes) < rules.SETTLED) {
      const covered = outputs.covered > rules.MAX_COVERED;
      return outputs.face >= rules.MIN_FACE ? { eyes, covered, belief: outputs.face } : undefined;
    }
    guess = eyes;
  }
  return undefined;
}

/**
 * @param {Float32Array} eyes
 * @param {View} view
 * @returns {Eyes}
 */
function inPhoto([leftX, leftY, rightX, rightY], { origin, step }) {
  return {
    left: plus(origin, times(step, { x: leftX, y: leftY })),
    right: plus(origin, times(step, { x: rightX, y: rightY })),
  };
}
