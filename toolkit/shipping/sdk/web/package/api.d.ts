import type { PictureSource, SkinToneOutputs } from "./bindings/api.js";

export * from "./bindings/api.js";

/** In pixels from the upright picture's top left corner; the first pixel's centre is (0.5, 0.5). */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `left` is the one on the picture's left once the face is upright. */
export interface Eyes {
  readonly left: Point;
  readonly right: Point;
}

/** CIE L*a*b* under D65 with the 2° observer, or a direction in that space. */
export interface Lab {
  readonly l: number;
  readonly a: number;
  readonly b: number;
}

/** sRGB for display, 0-1. */
export interface Srgb {
  readonly red: number;
  readonly green: number;
  readonly blue: number;
}

/** A reason to retake the photo, with English wording to show or to translate. */
export interface Advice {
  readonly reason: "too_dark" | "clipped" | "no_colour" | "too_small";
  readonly message: string;
}

/** Why a picture gets no colour, with English wording to show or to translate. */
export interface Refusal {
  readonly reason: "no_face" | "eye_outside" | "too_small" | "no_colour" | "cheeks_covered";
  readonly message: string;
}

export interface Refused {
  readonly refusal: Refusal;
}

/** A skin colour, from one picture or from several. */
export interface Answer {
  readonly refusal?: undefined;
  /** Store it with the colour, since colours of different models are not comparable. */
  readonly modelId: string;
  readonly lab: Lab;
  readonly srgb: Srgb;
  /** Of `lab`: 3x3, row by row. */
  readonly covariance: readonly number[];
  readonly logDet: number;
  /** The likeliest direction of error, of unit length. */
  readonly axis: Lab;
  /** The slider's track, from position -1 to 1. */
  readonly bar: readonly Srgb[];
  /** Whether to show the slider. */
  readonly uncertain: boolean;
  /** Empty for a usable photo. Otherwise ask for another before trusting the colour. */
  readonly advice: readonly Advice[];
}

/** What the model made of one picture's largest face. */
export interface Estimate extends Answer {
  readonly eyes: Eyes;
  readonly facesFound: number;
  /** Every output of the contract, the optional ones included. */
  readonly outputs: SkinToneOutputs;
}

/** The colour of all the frames that were used. `advice` holds what is wrong with every one. */
export interface Combined extends Answer {
  readonly frames: number;
  /** By the order in which they were added, from 0. */
  readonly leftOut: readonly number[];
  /** Whether more frames like these would move the colour by less than can be seen. */
  readonly settled: boolean;
}

export interface Shade {
  readonly name: string;
  readonly lab: Lab;
}

export interface Match<S extends Shade = Shade> {
  readonly shade: S;
  /** In the catalogue. */
  readonly index: number;
  /** Log density around the slider's colour. */
  readonly score: number;
  /** To the slider's colour. */
  readonly deltaE: number;
  readonly close: boolean;
}

export interface Ranking<S extends Shade = Shade> {
  /** The slider's colour. */
  readonly lab: Lab;
  /** Likeliest first; ties keep the catalogue's order. */
  readonly matches: readonly Match<S>[];
  readonly nothingClose: boolean;
}

/** What this package was exported with. */
export const Bundled: {
  readonly modelId: string;
  /** The catalogue given to `--shades`, in the order of `shadeScore`; empty without one. */
  readonly shades: readonly Shade[];
  /** Whether those are web colours. Their matches are systematically off: tell the user. */
  readonly webColours: boolean;
  /** The ITA bands, in the order of `bandProbability`; empty without that output. */
  readonly bands: readonly string[];
};

/** Estimates skin colour from a selfie, in a worker. No picture leaves the page. */
export interface SkinTone {
  /**
   * Judges the largest face, or the one whose eyes are given, in either order. Rejects with a
   * `PictureError` if the source gives no pixels.
   */
  estimate(source: PictureSource, eyes?: Eyes): Promise<Estimate | Refused>;
  rank: typeof rank;
  close(): void;
}

export const SkinTone: {
  /** Downloads the runtime and the models from the page's own origin. Keep the result. */
  load(): Promise<SkinTone>;
};

/** Several photos or camera frames of one person, and one answer. It keeps no pixels. */
export class Session {
  /** The answer so far. Frames with advice count only while there are no others. */
  add(frame: Pick<Estimate, "lab" | "covariance" | "advice">): Combined;
}

/** Orders any catalogue around the colour at `sliderPosition`, from -1 to 1. Runs no model. */
export function rank<S extends Shade>(
  answer: Pick<Answer, "lab" | "axis" | "covariance">,
  shades: readonly S[],
  sliderPosition?: number,
): Ranking<S>;

/** The colour at a position of the slider, from -1 to 1; 0 is the answer's own. */
export function labAt(answer: Pick<Answer, "lab" | "axis">, sliderPosition: number): Lab;

/** For a swatch. A colour outside sRGB is clipped. */
export function toSrgb(lab: Lab): Srgb;

/** For a style, such as "#c68e6f". */
export function toCss(colour: Lab | Srgb): string;
