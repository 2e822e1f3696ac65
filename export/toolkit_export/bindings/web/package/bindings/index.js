import { runSelfTest } from "../engine/client.js";
import { absolute, LANE } from "../engine/host.js";
import { bitmapOf } from "../engine/picture.js";
import { MODELS } from "./models.js";
import { startWorker } from "./start.js";
import { typed } from "./typed.js";

export { bitmapOf, PictureError, readPicture, rgbOf } from "../engine/picture.js";
export * from "./models.js";
export { classAt } from "./predicting.js";

/** @type {typeof import("./api.js").load} */
export async function load(file) {
  const worker = startWorker();
  try {
    await worker.call("open", file);
  } catch (error) {
    worker.close();
    throw error;
  }
  return {
    run: typed(file, (inputs) => worker.call("run", inputs)),
    async predict(source) {
      const bitmap = await bitmapOf(source);
      return /** @type {Promise<never>} */ (worker.call("predict", bitmap, { transfer: [bitmap] }));
    },
    close: () => worker.close(),
  };
}

/** @type {typeof import("./api.js").selfTest} */
export function selfTest(verify, progress) {
  const folder = `${verify}`.replace(/\/?$/, "/");
  const jobs = MODELS.map(({ id, url, inputs }) => {
    const cases = inputs.map(({ name, cases }) => [name, absolute(folder + cases)]);
    return { id, url, cases: Object.fromEntries(cases) };
  });
  return runSelfTest(jobs, LANE, progress);
}
