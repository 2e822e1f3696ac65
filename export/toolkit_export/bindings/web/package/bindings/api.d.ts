import type { PictureSource, Results } from "../engine/api.js";

export * from "../engine/api.js";
export * from "./models.js";

/** In pixels from the upright picture's top left corner; the first pixel's centre is (0.5, 0.5). */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** In the upright picture's pixels; `x` and `y` are its top left corner. */
export interface Rectangle {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** `outputs` are the file's own. All else is in pixels of the upright picture. */
export interface Prediction<Outputs> {
  readonly outputs: Outputs;
  /** What the model's picture spans. Its padding lies outside your picture. */
  readonly region: Rectangle;
}

export interface ClassScore {
  readonly classIndex: number;
  readonly label: string;
  readonly score: number;
}

export interface Detection extends ClassScore {
  /** Cut to the picture. */
  readonly box: Rectangle;
}

export interface Keypoint {
  readonly label: string;
  readonly confidence: number;
  /** It may lie outside the picture. */
  readonly point: Point;
}

/** Each cell's class, row by row. The cells span `region` of the picture. */
export interface ClassMask {
  readonly classes: Int32Array;
  readonly width: number;
  readonly height: number;
  readonly region: Rectangle;
}

/** The class at a point of the picture, or -1 where the model did not look. */
export function classAt(mask: ClassMask, x: number, y: number): number;

/** How photos became a network's picture when it was calibrated. */
export interface Fit {
  readonly width: number;
  readonly height: number;
  /** All of the photo, on the grey `padding`, or else its middle, with the sides cut to `crop`. */
  readonly whole: boolean;
  readonly crop: number;
  readonly samples: number;
  readonly padding: number;
}

/** How a photo is given to a network, and its outputs are read. */
export interface Predicting {
  readonly fit: Fit;
  readonly task:
    | "classification"
    | "embedding"
    | "segmentation"
    | "detection"
    | "keypoints"
    | "image"
    | "tensors";
  readonly output: string;
  readonly logits: boolean;
  readonly columns: number;
}

/** An input or an output: its name in the file, and the property that holds it here. */
export interface Slot {
  readonly name: string;
  readonly property: string;
  readonly size: number;
}

/** A model of this package, not yet loaded. */
export interface ModelFile<Inputs, Outputs, Answer = unknown> {
  readonly id: string;
  readonly precision: "float32" | "float16" | "int8";
  readonly url: string;
  readonly inputs: readonly (Slot & { readonly isImage: boolean; readonly cases: string })[];
  readonly outputs: readonly Slot[];
  /** The names of the classes or points, by index, if the network came with them. */
  readonly labels: readonly string[];
  /** Only a network that takes one picture has it. */
  readonly predicting?: Predicting;
  /** Never set. They carry the types. */
  readonly signature?: (inputs: Inputs) => Outputs;
  readonly answer?: Answer;
}

/** A model in a worker of its own. Calls are answered in order. */
export interface Model<Inputs, Outputs, Answer = unknown> {
  run(inputs: Inputs): Promise<Outputs>;
  /** For a network that takes one picture. Any size is fitted as the model was calibrated. */
  predict(source: PictureSource): Promise<Answer>;
  close(): void;
}

/** Downloads the runtime and the model's file from the page's own origin. */
export function load<Inputs, Outputs, Answer = unknown>(
  file: ModelFile<Inputs, Outputs, Answer>,
): Promise<Model<Inputs, Outputs, Answer>>;

/**
 * Runs and times every model on its reference cases. `verify` is the URL of a copy of the bundle's
 * `verify` folder, and `progress` gets numbers from 0 to 1.
 */
export function selfTest(
  verify: string | URL,
  progress?: (share: number) => void,
): Promise<Results>;
