import type { PictureSource } from "./sources.js";

export * from "./sources.js";

/** Upright sRGB pixels, row by row from the top, as red, green, blue and alpha. */
export interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8ClampedArray;
}

/** The file or frame gives no pixels whose colours are known. The message suits an app's user. */
export class PictureError extends Error {}

/** Decodes a picture, turns it as its EXIF tag says, and converts it to sRGB. */
export function readPicture(source: PictureSource): Promise<Picture>;

/** A picture's bytes without alpha, as a model takes them. */
export function rgbOf(picture: Picture): Uint8Array<ArrayBuffer>;

/** One output of all cases: base64 of the little-endian values. */
export interface PackedOutput {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data: string;
}

export interface Run {
  readonly lane: string;
  readonly device: string;
  readonly runtime: string;
  readonly execution: "device" | "native" | "emulated";
  readonly accelerator: "cpu";
  readonly arithmetic: "float32";
  readonly threads: 1;
  readonly model_sha256: string;
  readonly outputs: Readonly<Record<string, PackedOutput>>;
  readonly timings: {
    readonly load_ms: number;
    readonly first_ms: number;
    readonly inference_ms: readonly number[];
  };
  /** Each photo file of known colours that this browser misread. Any one fails the check. */
  readonly faults?: readonly string[];
}

export interface ModelResults {
  readonly model_id: string;
  readonly inputs_sha256: string;
  readonly runs: readonly Run[];
}

/** As JSON, a file for `toolkit check --results`. It holds no verdict: the check gives that. */
export interface Results extends ModelResults {
  readonly format: 2;
  readonly other_models: readonly ModelResults[];
}
