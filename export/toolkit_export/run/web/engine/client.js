// The page's side of the engine's worker.
import { Calls } from "./calls.js";

/** @import { ModelResults, Results } from "./api.js" */
/** @import { Progress } from "./calls.js" */
/** @import { Job } from "./measure.js" */

const RUNTIME = "LiteRT.js 2.5.3 (the browser's runtime, not Core ML or the Android library)";

/**
 * Runs each model's reference cases, the main model's first.
 * @param {readonly Job[]} jobs
 * @param {string} lane
 * @param {Progress} [progress]
 * @returns {Promise<Results>}
 */
export async function runSelfTest(jobs, lane, progress) {
  /** @type {Calls<typeof import("./worker.js").handlers>} */
  const worker = new Calls(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));
  try {
    /** @type {ModelResults[]} */
    const models = [];
    for (const [index, job] of jobs.entries()) {
      const { checksums, ...measured } = await worker.call("measure", job, {
        progress: (share) => progress?.((index + share) / jobs.length),
      });
      models.push({
        model_id: job.id,
        inputs_sha256: checksums.inputs,
        runs: [{ lane, ...setting(), model_sha256: checksums.model, ...measured }],
      });
    }
    return { format: 2, ...models[0], other_models: models.slice(1) };
  } finally {
    worker.close();
  }
}

/** Browsers hide the device's model, and give a made-up version of its system. */
function setting() {
  const { userAgent, maxTouchPoints, hardwareConcurrency } = navigator;
  const agent = maxTouchPoints > 1 ? userAgent.replace("Macintosh", "iPad") : userAgent;
  const mobile = /iPhone|iPad|Android/.exec(agent)?.[0];
  const system = mobile ?? /Windows|Macintosh|CrOS|Linux/.exec(agent)?.[0] ?? "Unknown system";
  const browser = /(Firefox|FxiOS|CriOS|Chrome|Version)\/\d+/.exec(agent)?.[0] ?? "unknown browser";
  const name = browser.replace("Version", "Safari").replace("/", " ");
  return /** @type {const} */ ({
    device: `${system}, ${hardwareConcurrency} cores, ${name}`,
    execution: mobile ? "device" : "native",
    runtime: RUNTIME,
    accelerator: "cpu",
    arithmetic: "float32",
    threads: 1,
  });
}
