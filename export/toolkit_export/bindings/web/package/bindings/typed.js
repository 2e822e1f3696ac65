/** @import { Tensors } from "../engine/litert.js" */
/** @import { ModelFile } from "./api.js" */

/**
 * Puts a model's typed inputs and outputs around an engine. It refuses values of another size.
 * @template Inputs, Outputs
 * @param {ModelFile<Inputs, Outputs>} file
 * @param {(inputs: Tensors) => Promise<Tensors>} run
 * @returns {(inputs: Inputs) => Promise<Outputs>}
 */
export function typed(file, run) {
  return async (inputs) => {
    const given = file.inputs.map(({ name, property, size, isImage }) => {
      const values = /** @type {Partial<Tensors>} */ (inputs)[property];
      if (values?.length !== size) {
        throw new RangeError(`Got ${values?.length ?? "no"} values of ${property}; give ${size}.`);
      }
      if (isImage && areShares(values)) {
        throw new RangeError(`The values of ${property} are from 0 to 1. Give bytes, up to 255.`);
      }
      return [name, values];
    });
    return outputsOf(file, await run(Object.fromEntries(given)));
  };
}

/**
 * @template Outputs
 * @param {ModelFile<never, Outputs>} file
 * @param {Tensors} tensors
 * @returns {Outputs}
 */
export function outputsOf(file, tensors) {
  const outputs = file.outputs.map(({ name, property, size }) => {
    if (tensors[name]?.length !== size) {
      throw new Error(
        `The model gave ${tensors[name]?.length ?? "no"} values of ${name}, and its contract ` +
          `has ${size}. Take the model and this code from one bundle.`,
      );
    }
    return [property, size === 1 ? tensors[name][0] : tensors[name]];
  });
  return Object.fromEntries(outputs);
}

/** @param {Tensors} outputs */
export function finite(outputs) {
  for (const [name, values] of Object.entries(outputs)) {
    if (!values.every(Number.isFinite)) {
      throw new Error(`The model's ${name} is not finite. Run the self-test on this device.`);
    }
  }
  return outputs;
}

/**
 * As camera plugins give pixels. A model would see black, and answer alike for every picture.
 * @param {Tensors[string]} values
 */
function areShares(values) {
  return values.every((value) => value <= 1) && !values.every(Number.isInteger);
}
