// Makes the browser's Back button go to the step before, instead of leaving the page.

export const [START, FIRST, PAPER] = [0, 1, 2];

export let step = START;

/** How many entries this page has added to the history. Never fewer than `step`. */
const depth = () => Number(history.state?.shadeFinder ?? 0);
let lastDepth = depth();

/** @param {number} next */
export function reach(next) {
  step = next;
  while (lastDepth < step) history.pushState({ shadeFinder: ++lastDepth }, "");
}

/** @param {() => void} goBack Shows the step before this one. */
export function onBack(goBack) {
  addEventListener("popstate", () => {
    const wentBack = depth() < lastDepth;
    lastDepth = depth();
    if (!wentBack) return;
    if (step === START)
      history.back(); // an entry is left from before "Start again"
    else goBack();
  });
}
