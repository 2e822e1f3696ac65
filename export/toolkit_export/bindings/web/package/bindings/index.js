import { runSelfTest, startWorker } from "../engine/client.js";
import { MODELS } from "./models.js";
import { typed } from "./typed.js";

export { bitmapOf, PictureError, readPicture, rgbOf } from "../engine/picture.js";
export * from "./models.js";

/** @type {typeof import("./api.js").load} */
export async function load(file) {
  const worker = startWorker();
  try {
    await worker.call("open", file.url);
  } catch (error) {
    worker.close();
    throw error;
  }
  return { run: typed(file, (inputs) => worker.call("run", inputs)), close: () => worker.close() };
}

/** @type {typeof import("./api.js").selfTest} */
export function selfTest(verify, progress) {
  const folder = new URL(`${verify}`.replace(/\/?$/, "/"), location.href);
  const jobs = MODELS.map(({ id, url, inputs }) => {
    const cases = inputs.map(({ name, cases }) => [name, new URL(cases, folder).href]);
    return { id, url, cases: Object.fromEntries(cases) };
  });
  return runSelfTest(jobs, "web", progress);
}
