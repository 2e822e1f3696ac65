// Calls from a page to its worker. They are answered one at a time, in order.

/** @typedef {(share: number) => void} Progress From 0 to 1. */
/** @typedef {Record<string, (argument: never, progress: Progress) => unknown>} Handlers */
/** @typedef {{ id: number, value?: unknown, share?: number, error?: unknown, name?: string }} Reply */

/**
 * The worker's side.
 * @param {() => Handlers} start
 */
export function answer(start) {
  const handlers = start();
  let queue = Promise.resolve();
  addEventListener("message", ({ data: { id, name, argument } }) => {
    queue = queue.then(async () => {
      try {
        const report = (/** @type {number} */ share) => postMessage({ id, share });
        postMessage({ id, value: await handlers[name](/** @type {never} */ (argument), report) });
      } catch (thrown) {
        const error = thrown instanceof Error ? thrown : new Error(String(thrown));
        postMessage({ id, error, name: error.name }); // cloning forgets a name of one's own
      }
    });
  });
}

/**
 * The page's side.
 * @template {Handlers} H
 */
export class Calls {
  #worker;
  #count = 0;
  /** @type {Map<number, (reply: Reply) => void>} */
  #waiting = new Map();
  /** @type {Error | undefined} */
  #ended;

  /** @param {Worker} worker */
  constructor(worker) {
    this.#worker = worker;
    worker.onmessage = ({ data }) => this.#waiting.get(data.id)?.(data);
    worker.onerror = ({ message }) =>
      this.#end(`The model's worker stopped: ${message ?? "its script could not be loaded"}.`);
  }

  /**
   * @template {keyof H} N
   * @param {N} name
   * @param {Parameters<H[N]>[0]} argument
   * @param {{ transfer?: Transferable[], progress?: Progress | undefined }} [options]
   * @returns {Promise<Awaited<ReturnType<H[N]>>>}
   */
  call(name, argument, { transfer = [], progress } = {}) {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const id = this.#count++;
      this.#worker.postMessage({ id, name, argument }, transfer);
      this.#waiting.set(id, ({ value, share, error, name }) => {
        if (share !== undefined) return progress?.(share);
        this.#waiting.delete(id);
        if (error) reject(Object.assign(error, { name }));
        else resolve(/** @type {Awaited<ReturnType<H[N]>>} */ (value));
      });
    });
  }

  close() {
    this.#end("The model has been closed. Load it again.");
  }

  /** @param {string} why */
  #end(why) {
    this.#worker.terminate();
    this.#ended ??= new Error(why);
    for (const [id, settle] of this.#waiting) settle({ id, error: this.#ended, name: "Error" });
  }
}
