import { movedFrom } from "./points.js";
import { MOST_FOLLOWED, SAME_COLOUR, SAME_PLACE } from "./rules.js";

/** @import { Estimate, Eyes, Lab, Refused } from "../api.js" */

/** What is known of the person in view. It follows the toolkit's predict/following.py. */
export class Track {
  /** @type {Eyes | undefined} Of the last frame, unless that was refused. */
  #eyes;
  /** @type {Lab | undefined} Of this person's last frame without advice. */
  #lab;
  #untilSearch = 0;
  #person = 0;

  /**
   * @param {(near?: Eyes) => Promise<Estimate | Refused>} read Judges the frame's face near given
   *   eyes, or else searches the whole frame.
   */
  async next(read) {
    const last = this.#eyes;
    this.#eyes = undefined;
    if (last && this.#untilSearch) {
      const near = await read(last);
      if (!near.refusal && this.#isSame(last, near)) return this.#keep(near, this.#untilSearch - 1);
    }
    const seen = await read();
    if (seen.refusal) return seen;
    if (!last || !this.#isSame(last, seen)) {
      this.#person++;
      this.#lab = undefined;
    }
    return this.#keep(seen, seen.facesFound === 1 ? MOST_FOLLOWED : 0);
  }

  /**
   * @param {Eyes} last
   * @param {Estimate} seen
   */
  #isSame(last, { eyes, lab, advice }) {
    const { l, a, b } = advice.length ? lab : (this.#lab ?? lab);
    const change = Math.hypot(lab.l - l, lab.a - a, lab.b - b);
    return movedFrom(last, eyes) < SAME_PLACE && change < SAME_COLOUR;
  }

  /**
   * @param {Estimate} seen
   * @param {number} untilSearch
   * @returns {Estimate}
   */
  #keep(seen, untilSearch) {
    [this.#eyes, this.#untilSearch] = [seen.eyes, untilSearch];
    if (!seen.advice.length) this.#lab = seen.lab;
    return { ...seen, person: this.#person };
  }
}
