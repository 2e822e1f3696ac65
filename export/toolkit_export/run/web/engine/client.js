// The page's side of the engine's worker.
import { setting } from "./host.js";
import { startWorker } from "./start.js";

/** @import { ModelResults, Results } from "./api.js" */
/** @import { Progress } from "./calls.js" */
/** @import { Job } from "./measure.js" */

const CPU = /** @type {const} */ ({ accelerator: "cpu", arithmetic: "float32", threads: 1 });

/**
 * Runs each model's reference cases, the main model's first.
 * @param {readonly Job[]} jobs
 * @param {string} lane
 * @param {Progress} [progress]
 * @returns {Promise<Results>}
 */
export async function runSelfTest(jobs, lane, progress) {
  const worker = startWorker();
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
        runs: [{ lane, ...setting(), ...CPU, model_sha256: checksums.model, ...measured }],
      });
    }
    return { format: 2, ...models[0], other_models: models.slice(1) };
  } finally {
    worker.close();
  }
}
