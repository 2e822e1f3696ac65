// The page of the browsers' and the phone's lanes: runs what it is given, and shows the verdict.
// It imports nothing at first, so that it can say why when the rest does not arrive.

/** @import { Results } from "../engine/api.js" */
/** @import { Job } from "../engine/measure.js" */
/** @typedef {"passed" | "failed" | "not run"} Status */
/** @typedef {{ page: string | null, status: Status | null, reasons: string[] }} Ending */

const FINISHED = "This check has finished";
/** @type {Record<string, [title: string, detail: string, look?: string]>} */
const SCREENS = {
  running: ["Running", "Keep this page in view."],
  stalled: ["Still waiting", "Nothing has happened for a while. Wait, or reload.", "stopped"],
  stopped: ["The check stopped", "The link still works. Reload to go on.", "stopped"],
  unreachable: [
    "The computer does not answer",
    "Either this check has finished, or the phone has left the network. The terminal says which.",
    "stopped",
  ],
  judging: ["Waiting for the verdict", "The answers have been sent."],
  passed: ["Passed", "This device's answers are within every limit.", "passed"],
  failed: ["Failed", "The terminal has every figure.", "failed"],
  "not run": ["Incomplete", "Not everything could be judged.", "stopped"],
  overtaken: [FINISHED, "Another device answered first. To check this one, run the command again."],
  finished: [FINISHED, "There is no verdict for this device. The terminal says why."],
};
const WORTH_RELOADING = ["stalled", "stopped", "unreachable"];
const STALL_MS = 20_000;

const own = crypto.getRandomValues(new Uint32Array(2)).join("-");
const element = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));
let state = "";
let ended = false;
let lastSign = 0;
let stall = 0;

/**
 * @param {string} next
 * @param {string[]} [reasons]
 */
function show(next, reasons = []) {
  clearTimeout(stall);
  if (ended || next === state) return;
  state = next;
  const [title, detail, look = ""] = SCREENS[state];
  document.title = `${title}: model check`;
  element("status").className = look;
  element("title").textContent = title;
  element("detail").textContent = detail;
  element("reasons").replaceChildren(
    ...reasons.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
  element("progress").hidden = !["running", "stalled", "judging"].includes(state);
  element("reload").hidden = !WORTH_RELOADING.includes(state);
}

/**
 * @param {string} path
 * @param {string} body
 */
async function send(path, body) {
  const response = await fetch(`${path}?${own}`, { method: "POST", body });
  if (!response.ok) throw new Error(`The toolkit refused the ${path} (status ${response.status}).`);
}

/** @param {number} share */
function advance(share) {
  show("running");
  stall = setTimeout(show, STALL_MS, "stalled");
  if (share) element("progress").setAttribute("value", `${share}`);
  if (!ended && performance.now() - lastSign > 250) {
    lastSign = performance.now();
    // A lost connection shows when the results are sent.
    send("progress", `${Math.floor(100 * share)}`).catch(() => {});
  }
}

/** The toolkit answers this request when the check ends, just before it stops listening. */
async function awaitEnding() {
  for (let misses = 0; ; misses++) {
    try {
      const response = await fetch(`ending.json?${own}`);
      // A newer check may have taken the port.
      if (response.status === 404) return show("finished");
      /** @type {Ending} */
      const { page, status, reasons } = await response.json();
      if (page === own && status) return show(status, reasons);
      return show(page && page !== own ? "overtaken" : "finished");
    } catch {
      if (state !== "judging") misses = 0;
      if (misses > 3) show("unreachable");
      await new Promise((wake) => setTimeout(wake, 1000));
    }
  }
}

/**
 * @param {Results} results
 * @param {{ name: string }[]} jobs
 */
function showTimes(results, jobs) {
  const table = /** @type {HTMLTableElement} */ (element("times"));
  for (const [index, { runs }] of [results, ...results.other_models].entries()) {
    const times = [...runs[0].timings.inference_ms].sort((a, b) => a - b);
    const row = table.insertRow();
    row.insertCell().textContent = jobs[index].name;
    row.insertCell().textContent = `${times[times.length >> 1].toFixed(2)} ms`;
  }
  table.hidden = false;
}

async function run() {
  advance(0);
  const { runSelfTest } = await import("../engine/client.js");
  /** @type {{ lane: string, jobs: (Job & { name: string })[] }} */
  const { lane, jobs } = await (await fetch("jobs.json")).json();
  const absolute = (/** @type {string} */ path) => new URL(path, location.href).href;
  for (const job of jobs) {
    job.url = absolute(job.url);
    for (const name in job.cases) job.cases[name] = absolute(job.cases[name]);
  }
  const results = await runSelfTest(jobs, lane, advance);
  showTimes(results, jobs);
  await send("results", JSON.stringify(results));
  show("judging");
}

addEventListener("pagehide", () => {
  if (["running", "stalled"].includes(state)) navigator.sendBeacon(`left?${own}`);
});
// Back may restore the page with its worker and its requests gone.
addEventListener("pageshow", ({ persisted }) => persisted && !ended && location.reload());
awaitEnding().then(() => {
  ended = true;
});
run().catch((/** @type {unknown} */ thrown) => {
  const { name, message } = thrown instanceof Error ? thrown : new Error(String(thrown));
  // The link holds the secret, and is too long for a phone's screen.
  const why = message.replaceAll(new URL(".", location.href).href, "").replace(/\.?$/, ".");
  const isRefusal = name === "RuntimeRefusal"; // no reload would help, so it ends the check
  send(isRefusal ? "refusal" : "failure", why).then(
    () => (isRefusal ? show("judging") : show("stopped", [why])),
    () => show("unreachable"),
  );
});
