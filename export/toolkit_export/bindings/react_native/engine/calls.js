// React Native has no workers, so calls are answered on the app's JavaScript thread: one at a time,
// in order. Only the models run elsewhere.

/** @typedef {(share: number) => void} Progress From 0 to 1. */
/** @typedef {Record<string, (argument: never, progress: Progress) => unknown>} Handlers */

/** @type {(handlers: () => Handlers) => void} No messages come, so nothing listens. */
export const answer = () => {};

/** @template {Handlers} H */
export class Calls {
  #handlers;
  #closed = false;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {H} handlers */
  constructor(handlers) {
    this.#handlers = handlers;
  }

  /**
   * @template {keyof H} N
   * @param {N} name
   * @param {Parameters<H[N]>[0]} argument
   * @param {{ transfer?: unknown[], progress?: Progress | undefined }} [options]
   * @returns {Promise<Awaited<ReturnType<H[N]>>>}
   */
  call(name, argument, { progress = () => {} } = {}) {
    const reply = this.#queue.then(async () => {
      this.#requireOpen();
      const value = await this.#handlers[name](/** @type {never} */ (argument), progress);
      this.#requireOpen();
      return value;
    });
    this.#queue = reply.catch(() => {});
    return /** @type {Promise<Awaited<ReturnType<H[N]>>>} */ (reply);
  }

  /** Frees the models, once a run that is under way has ended. */
  close() {
    if (!this.#closed) this.#queue.then(/** @type {() => void} */ (this.#handlers.close));
    this.#closed = true;
  }

  #requireOpen() {
    if (this.#closed) throw new Error("The model has been closed. Load it again.");
  }
}
