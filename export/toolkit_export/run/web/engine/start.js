import { Calls } from "./calls.js";

/** @returns {Calls<ReturnType<typeof import("./worker.js").handlers>>} */
export const startWorker = () =>
  new Calls(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));
