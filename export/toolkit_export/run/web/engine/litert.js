// LiteRT's WebAssembly runtime. Only for a worker of this package, whose globals it changes.
import { loadAndCompile, loadLiteRt, Tensor } from "@litertjs/core";

/** @typedef {Record<string, Float32Array | Int32Array | Uint8Array>} Tensors Flat, by name. */

// One build for every browser, so that the code that was checked is the code that runs. The others
// use relaxed SIMD, which Safari lacks, and whose results depend on the processor.
const LOADER = new URL("@litertjs/core/wasm/litert_wasm_compat_internal.js", import.meta.url);
const BINARY = new URL("@litertjs/core/wasm/litert_wasm_compat_internal.wasm", import.meta.url);
const BINARY_BYTES = 9.33e6; // a server that compresses it does not say

/** @type {Promise<unknown> | undefined} */
let started;

/**
 * Downloads and compiles the runtime, once.
 * @param {import("./calls.js").Progress} [progress] Of the download.
 */
export function startRuntime(progress) {
  if (progress) watchDownload(progress);
  started ??= start().catch((/** @type {unknown} */ cause) => {
    throw new Error(`LiteRT's runtime did not start: ${cause}`, { cause });
  });
  // Without a timer, a page's second worker never finishes starting in Firefox 115 and 128.
  const timer = setInterval(() => {}, 50);
  return started.finally(() => clearInterval(timer));
}

/**
 * The loader fetches the binary itself, and compiles it as it arrives. This counts a copy's bytes.
 * @param {import("./calls.js").Progress} progress
 */
function watchDownload(progress) {
  const plain = fetch;
  let bytes = 0;
  const write = (/** @type {Uint8Array} */ chunk) => {
    bytes += chunk.length;
    progress(Math.min(bytes / BINARY_BYTES, 1));
  };
  globalThis.fetch = async (url, options) => {
    const response = await plain(url, options);
    const copy = url === BINARY.href ? response.clone().body : null;
    copy?.pipeTo(new WritableStream({ write })).catch(() => {}); // the loader reports a failure
    return response;
  };
}

async function start() {
  // The loader is a classic script, which LiteRT would fetch with importScripts, and a module
  // worker has none. Imported as a module, it hands its factory to an AMD `define`.
  const define = (/** @type {unknown} */ _, /** @type {() => unknown} */ factory) =>
    Object.assign(globalThis, { ModuleFactory: factory() });
  Object.assign(globalThis, {
    define: Object.assign(define, { amd: true }),
    importScripts: () => {},
    custom_dbg: console.debug, // the loader declares it in a way that a module does not hoist
    Module: { locateFile: () => BINARY.href, printErr: console.debug },
  });
  // LiteRT wakes the fastest GPU as it starts, or warns that there is none. It is not needed.
  const noGpu = { limits: {}, features: new Set(), requestDevice: () => null };
  Object.defineProperty(navigator, "gpu", { value: { requestAdapter: () => noGpu } });
  await import(/* @vite-ignore */ /* webpackIgnore: true */ LOADER.href);
  await loadLiteRt("imported-above.js");
}

/** @typedef {{ run(inputs: Tensors): Promise<Tensors>, close(): void }} Engine */

/**
 * Loads a model file, to run on one thread of the CPU.
 * @param {Uint8Array} file
 * @returns {Promise<Engine>}
 */
export async function openEngine(file) {
  await startRuntime();
  const model = await refusing(() =>
    loadAndCompile(file, { accelerator: "wasm", cpuOptions: { numThreads: 1 } }),
  );
  return { run: (inputs) => refusing(() => run(model, inputs)), close: () => model.delete() };
}

/**
 * @param {import("@litertjs/core").CompiledModel} model
 * @param {Tensors} inputs
 */
async function run(model, inputs) {
  /** @type {Record<string, Tensor>} */
  const given = {};
  /** @type {Record<string, Tensor>} */
  let made = {};
  try {
    for (const { name, shape, dtype } of model.getInputDetails()) {
      const values = dtype === "int32" ? asIntegers(inputs[name]) : asFloats(inputs[name]);
      given[name] = new Tensor(values, shape);
    }
    made = await model.run(given);
    return Object.fromEntries(Object.entries(made).map(([name, t]) => [name, t.toTypedArray()]));
  } finally {
    for (const tensor of [...Object.values(given), ...Object.values(made)]) tensor.delete();
  }
}

/** @param {Tensors[string]} values */
function asFloats(values) {
  return /** @type {Float32Array<ArrayBuffer>} */ (
    values instanceof Float32Array ? values : new Float32Array(values)
  );
}

/** @param {Tensors[string]} values */
function asIntegers(values) {
  if (values instanceof Int32Array) return /** @type {Int32Array<ArrayBuffer>} */ (values);
  throw new TypeError("It takes whole numbers and flags in an Int32Array.");
}

/**
 * Tells a fault of the model's file from one of the network or the browser.
 * @template T
 * @param {() => Promise<T>} work
 */
async function refusing(work) {
  try {
    return await work();
  } catch (cause) {
    const error = new Error(`LiteRT could not run the model: ${cause}`);
    throw Object.assign(error, { name: "RuntimeRefusal" });
  }
}
