import type { PictureSource, Point, Rectangle, SkinToneOutputs } from "./bindings/api.js";

export * from "./bindings/api.js";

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

/** A flat, blank part of a surface of known colour, in the same light as the face. */
export interface Reference extends Rectangle {
  /** White office paper by default. L* must be from 30 to 100, and the chroma at most 30. */
  readonly lab?: Lab;
}

/** sRGB for display, 0-1. */
export interface Srgb {
  readonly red: number;
  readonly green: number;
  readonly blue: number;
}

/** A reason to retake the photo, with English wording to show or to translate. */
export interface Advice {
  readonly reason: "too_dark" | "clipped";
  readonly message: string;
}

/** Why a picture gets no colour, with English wording to show or to translate. */
export interface Refusal {
  readonly reason:
    | "no_face"
    | "eye_outside"
    | "too_small"
    | "no_colour"
    | "cheeks_covered"
    | "reference_outside"
    | "reference_too_small"
    | "reference_on_face"
    | "reference_clipped"
    | "reference_too_dark"
    | "reference_uneven"
    | "reference_mismatched";
  readonly message: string;
}

export interface Refused {
  readonly refusal: Refusal;
}

/** A skin colour, from one picture or from several. */
export interface Answer {
  readonly refusal?: undefined;
  /** Store it with the colour, since colours are comparable only where it is the same. */
  readonly colourId: string;
  readonly modelId: string;
  readonly lab: Lab;
  readonly srgb: Srgb;
  /** Of `lab`: 3x3, row by row. */
  readonly covariance: readonly number[];
  readonly logDet: number;
  /** The likeliest direction of error, of unit length. */
  readonly axis: Lab;
  /** The slider's colours, evenly from position -1 to 1, with `lab` in the middle. */
  readonly barLab: readonly Lab[];
  /** The same for display, as the slider's track. */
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
  /** `follow` counts up from 1, whenever the face may be somebody else's. `estimate` gives 0. */
  readonly person: number;
  /** The known surface that corrected the colour, if one was given. */
  readonly reference?: Required<Reference>;
  /** Every output of the skin model, the optional ones included. No reference corrects these. */
  readonly outputs: SkinToneOutputs;
}

/** The colour of all the frames that were used. `advice` holds what is wrong with every one. */
export interface Combined extends Answer {
  readonly frames: number;
  /** By the order in which they were added, from 0. */
  readonly leftOut: readonly number[];
  /** Whether more frames like these would move the colour by less than can be seen. */
  readonly settled: boolean;
  /** Whether the frames differ more than one person's do. The answer is then `uncertain`. */
  readonly disagree: boolean;
}

export interface Shade {
  readonly name: string;
  readonly lab: Lab;
  /** The catalogue's other columns, such as `sku`, by their headings. */
  readonly columns?: Readonly<Record<string, string>>;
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
  /** Nearest first; ties keep the catalogue's order. */
  readonly matches: readonly Match<S>[];
  /** The nearest shade that is as deep as the best match and yellower, if there is one. */
  readonly warmer: Match<S> | undefined;
  /** And the nearest that is pinker. */
  readonly cooler: Match<S> | undefined;
  readonly nothingClose: boolean;
}

/** What this package was exported with. */
export const Bundled: {
  readonly colourId: string;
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
   * Judges the largest face, or the one whose eyes are given, in either order. A `reference`
   * corrects the colour for the light. Rejects with a `PictureError` if the source gives no pixels.
   */
  estimate(source: PictureSource, eyes?: Eyes, reference?: Reference): Promise<Estimate | Refused>;
  /** The same for one camera's frames, in order. It starts from the last frame's eyes. */
  follow(frame: PictureSource, reference?: Reference): Promise<Estimate | Refused>;
  rank: typeof rank;
  close(): void;
}

export const SkinTone: {
  /** Downloads the runtime and the models from the page's own origin. Keep the result. */
  load(options?: {
    /** Gets the share of the runtime that has arrived, from 0 to 1. */
    readonly progress?: (share: number) => void;
    /** Gives up the download. Once that has ended, it does nothing. */
    readonly signal?: AbortSignal;
  }): Promise<SkinTone>;
};

/** Several photos or camera frames of one person, and one answer. It keeps no pixels. */
export class Session {
  /**
   * The answer so far. Frames with advice count only while there are no others. Of the rest, so do
   * frames without a reference. A frame of another `person` starts the session again.
   */
  add(
    frame: Pick<Estimate, "lab" | "covariance" | "advice" | "reference"> & { person?: number },
  ): Combined;
}

/** Orders any catalogue by nearness to the colour at `sliderPosition`, from -1 to 1. Runs no model. */
export function rank<S extends Shade>(
  answer: Pick<Answer, "barLab" | "covariance">,
  shades: readonly S[],
  sliderPosition?: number,
): Ranking<S>;

/** The colour at a position of the slider, from -1 to 1; 0 is the answer's own. */
export function labAt(answer: Pick<Answer, "barLab">, sliderPosition: number): Lab;

/** For a swatch. A colour outside sRGB is clipped. */
export function toSrgb(lab: Lab): Srgb;

/** For a style, such as "#c68e6f". */
export function toCss(colour: Lab | Srgb): string;
