import type { Results } from "../engine/api.js";

export * from "../engine/api.js";
export * from "./models.js";

/** In pixels from the upright picture's top left corner; the first pixel's centre is (0.5, 0.5). */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** An input or an output: its name in the file, and the property that holds it here. */
export interface Slot {
  readonly name: string;
  readonly property: string;
  readonly size: number;
}

/** A model of this package, not yet loaded. */
export interface ModelFile<Inputs, Outputs> {
  readonly id: string;
  readonly precision: "float32" | "float16" | "int8";
  readonly url: string;
  readonly inputs: readonly (Slot & { readonly cases: string })[];
  readonly outputs: readonly Slot[];
  /** Never set. It carries the types. */
  readonly signature?: (inputs: Inputs) => Outputs;
}

/** A model in a worker of its own. Calls are answered in order. */
export interface Model<Inputs, Outputs> {
  run(inputs: Inputs): Promise<Outputs>;
  close(): void;
}

/** Downloads the runtime and the model's file from the page's own origin. */
export function load<Inputs, Outputs>(
  file: ModelFile<Inputs, Outputs>,
): Promise<Model<Inputs, Outputs>>;

/**
 * Runs and times every model on its reference cases. `verify` is the URL of a copy of the bundle's
 * `verify` folder, and `progress` gets numbers from 0 to 1.
 */
export function selfTest(
  verify: string | URL,
  progress?: (share: number) => void,
): Promise<Results>;
