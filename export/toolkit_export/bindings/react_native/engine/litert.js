// The runtime of react-native-fast-tflite, on the CPU.
import { NitroModules } from "react-native-nitro-modules";

/** @import { Tensor } from "react-native-fast-tflite" */
/** @import { TfliteModule } from "react-native-fast-tflite/lib/typescript/specs/Tflite.nitro.js" */
/** @typedef {Record<string, Float32Array | Int32Array | Uint8Array>} Tensors Flat, by name. */
/** @typedef {{ run(inputs: Tensors): Promise<Tensors>, close(): void }} Engine */

/** @param {import("./calls.js").Progress} [progress] The runtime is part of the app. */
export async function startRuntime(progress) {
  progress?.(1);
}

/**
 * The library's own `loadTensorflowModel` takes only a URL, so this calls the module behind it.
 * @param {Uint8Array} file
 * @returns {Promise<Engine>}
 */
export async function openEngine(file) {
  /** @type {TfliteModule} */
  const library = NitroModules.createHybridObject("TfliteModule");
  const content = NitroModules.createNativeArrayBuffer(file.length); // the runtime keeps it
  new Uint8Array(content).set(file);
  const model = library.createModel(content, []);
  const { inputs, outputs } = model;
  return {
    async run(given) {
      const buffers = await model.run(inputs.map((input) => bufferOf(given[input.name], input)));
      // The library writes every run's outputs into the same buffers.
      const copies = outputs.map(({ name, dataType }, i) => {
        const values = new (dataType === "int32" ? Int32Array : Float32Array)(buffers[i]);
        return [name, values.slice()];
      });
      return Object.fromEntries(copies);
    },
    close: () => model.dispose(),
  };
}

/**
 * The library takes whole buffers, and silently ignores one of the wrong length.
 * @param {Tensors[string]} values
 * @param {Tensor} input
 */
function bufferOf(values, { name, dataType, shape }) {
  const size = shape.reduce((size, length) => size * length, 1);
  if (values?.length !== size) {
    throw new RangeError(`Got ${values?.length ?? "no"} values of ${name}; give ${size}.`);
  }
  if (dataType !== "int32") return new Float32Array(values).buffer;
  if (values instanceof Int32Array) return new Int32Array(values).buffer;
  throw new TypeError("It takes whole numbers and flags in an Int32Array.");
}
