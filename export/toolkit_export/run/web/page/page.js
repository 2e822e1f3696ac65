// The page of the `browser` and `phone` lanes: runs what it is given, and sends the results back.
import { runSelfTest } from "../engine/client.js";

/** @import { Job } from "../engine/measure.js" */

const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const bar = /** @type {HTMLProgressElement} */ (document.getElementById("progress"));
let lastSign = 0;

/**
 * @param {string} path
 * @param {string} [body]
 */
async function send(path, body = "") {
  const response = await fetch(path, { method: "POST", body });
  if (!response.ok) throw new Error(`The toolkit refused the ${path} (status ${response.status}).`);
}

/** @param {number} share */
function advance(share) {
  bar.value = share;
  if (performance.now() - lastSign > 1000) {
    lastSign = performance.now();
    send("progress").catch(() => {}); // a lost connection shows when the results are sent
  }
}

try {
  /** @type {{ lane: string, jobs: (Job & { name: string })[] }} */
  const { lane, jobs } = await (await fetch("jobs.json")).json();
  const absolute = (/** @type {string} */ path) => new URL(path, location.href).href;
  for (const job of jobs) {
    job.url = absolute(job.url);
    for (const name in job.cases) job.cases[name] = absolute(job.cases[name]);
  }
  const results = await runSelfTest(jobs, lane, advance);
  for (const [index, { runs }] of [results, ...results.other_models].entries()) {
    const times = [...runs[0].timings.inference_ms].sort((a, b) => a - b);
    const item = document.createElement("li");
    item.textContent = `${jobs[index].name}: median ${times[times.length >> 1].toFixed(2)} ms`;
    document.getElementById("times")?.append(item);
  }
  await send("results", JSON.stringify(results));
  status.textContent = "Done. The verdict is in the terminal.";
} catch (thrown) {
  const { name, message } = thrown instanceof Error ? thrown : new Error(String(thrown));
  status.textContent = `The self-test stopped. ${message}`;
  await send(name === "RuntimeRefusal" ? "refusal" : "failure", message).catch(() => {});
} finally {
  bar.hidden = true;
}
