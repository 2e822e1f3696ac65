// Shows one of the page's screens at a time.

const MOST_PAINTED = 1200; // pixels along a side

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} Kind
 */
export function element(id, Kind) {
  const found = document.getElementById(id);
  if (!(found instanceof Kind)) throw new Error(`The page has no ${Kind.name} with the id ${id}.`);
  return found;
}

/**
 * Text stays text, and an unchanged one is not announced again.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} content Strings stay text.
 */
export function make(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/**
 * Puts a picture on a canvas, or wipes the canvas.
 * @param {string} id
 * @param {ImageBitmap | OffscreenCanvas} [picture]
 */
export function paint(id, picture) {
  const canvas = element(id, HTMLCanvasElement);
  const { width, height } = picture ?? canvas;
  const scale = Math.min(1, MOST_PAINTED / Math.max(width, height));
  Object.assign(canvas, { width: scale * width, height: scale * height });
  if (picture) canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
}

/**
 * The heading takes the focus, so that a keyboard and a screen reader follow.
 * @param {"start" | "waiting" | "camera" | "problem" | "result" | "guide" | "pointing"} name
 */
export function show(name) {
  for (const screen of document.querySelectorAll("section")) screen.hidden = screen.id !== name;
  element(name, HTMLElement).querySelector("h2")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/**
 * @param {"waiting" | "problem"} name
 * @param {readonly [title: string, text: string]} message
 * @param {boolean} canRetry Whether the same again may work, in place of another photo.
 */
export function tell(name, [title, text], canRetry = false) {
  element(name, HTMLElement).classList.toggle("can-retry", canRetry);
  write(`${name}-title`, title);
  write(`${name}-text`, text);
  show(name);
}
