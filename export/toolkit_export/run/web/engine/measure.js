// The worker's part of the self-test: one model's outputs and times.
import { Cases } from "./cases.js";
import { download } from "./download.js";
import { digest, photoFaults } from "./host.js";
import { openEngine, startRuntime } from "./litert.js";

/** @import { Progress } from "./calls.js" */
/** @import { Engine, Tensors } from "./litert.js" */

/**
 * @typedef {object} Job
 * @property {string} id The model's.
 * @property {string} url Of its file.
 * @property {Record<string, string>} cases Each input's URL.
 * @property {{ model: string, inputs: string }} [checksums] For a page that cannot compute them.
 */

// A browser's clock may tick only once a millisecond, so each time is the mean of a batch.
const BATCHES = 25;
const BATCH_MS = 20;

/**
 * @param {Job} job
 * @param {Progress} progress
 */
export async function measure(job, progress) {
  const [file, files] = await Promise.all([
    download(job.url),
    Promise.all(Object.values(job.cases).map(download)),
    startRuntime(),
  ]);
  const cases = files.map((npy) => new Cases(npy));
  const steps = cases[0].count + BATCHES;
  const inputsAt = async (/** @type {number} */ index) => {
    const values = await Promise.all(cases.map((one) => one.at(index)));
    const typed = values.map((one) => (one instanceof Uint8Array ? new Float32Array(one) : one));
    return Object.fromEntries(Object.keys(job.cases).map((name, i) => [name, typed[i]]));
  };

  const first = await inputsAt(0);
  const start = performance.now();
  const engine = await openEngine(file);
  const load_ms = performance.now() - start;
  try {
    const first_ms = await meanTime(engine, first, 0);
    const outputs = [];
    const inference_ms = [];
    for (let step = 0; step < steps; step++) {
      if (step < cases[0].count) outputs.push(await engine.run(await inputsAt(step)));
      else inference_ms.push(await meanTime(engine, first, BATCH_MS));
      progress((step + 1) / steps);
    }
    const checksums = job.checksums ?? {
      model: await sha256(file),
      inputs: (await Promise.all(files.map(sha256))).join(),
    };
    const faults = cases.some((one) => one.arePictures) ? await photoFaults() : [];
    const timings = { load_ms, first_ms, inference_ms };
    return { checksums, outputs: packed(outputs), timings, faults };
  } finally {
    engine.close();
  }
}

/**
 * Runs at least once, and until `least` milliseconds have passed.
 * @param {Engine} engine
 * @param {Tensors} inputs
 * @param {number} least
 */
async function meanTime(engine, inputs, least) {
  const start = performance.now();
  for (let count = 1; ; count++) {
    await engine.run(inputs);
    const elapsed = performance.now() - start;
    if (elapsed >= least) return elapsed / count;
  }
}

/** @param {Tensors[]} cases */
function packed(cases) {
  const outputs = Object.entries(cases[0]).map(([name, first]) => {
    const bytes = cases.map(({ [name]: values }) => {
      const view = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
      return Array.from(view, (byte) => String.fromCharCode(byte)).join("");
    });
    const dtype = first instanceof Float32Array ? "float32" : "int32";
    const output = { dtype, shape: [cases.length, first.length], data: btoa(bytes.join("")) };
    return /** @type {const} */ ([name, output]);
  });
  return Object.fromEntries(outputs);
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function sha256(bytes) {
  return Array.from(await digest(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
