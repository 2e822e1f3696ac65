// What each task's outputs say of a photo, as the toolkit's predict/tasks. It needs no DOM.
import { fitted } from "./fitting.js";
import { finite, outputsOf } from "./typed.js";

/** @import { Tensors } from "../engine/litert.js" */
/** @import { ModelFile, Picture, Point, Predicting, Rectangle } from "./api.js" */

/**
 * @typedef {object} Run
 * @property {Tensors} tensors
 * @property {Predicting & { labels: readonly string[] }} model
 * @property {Picture} photo
 * @property {Rectangle} region
 * @property {(values: Tensors[string], index: number) => Point} inPhoto Of pairs of x and y.
 */

const TOP_CLASSES = 5;

/**
 * Fits a photo, runs an engine on it, and gives the answer in the photo's pixels.
 * @template Inputs, Outputs, Prediction
 * @param {ModelFile<Inputs, Outputs, Prediction>} file
 * @param {(inputs: Tensors) => Promise<Tensors>} run
 * @param {Picture} photo
 * @returns {Promise<Prediction>}
 */
export async function predict(file, run, photo) {
  if (!file.predicting) throw new TypeError("This model takes no photo by itself. Call its `run`.");
  const model = { ...file.predicting, labels: file.labels };
  const { rgb, origin, step } = fitted(photo, model.fit);
  const tensors = finite(await run({ [file.inputs[0].name]: rgb }));
  const outputs = outputsOf(file, tensors);
  const region = { ...origin, width: step * model.fit.width, height: step * model.fit.height };
  /** @type {Run["inPhoto"]} */
  const inPhoto = (values, index) => ({
    x: origin.x + step * values[2 * index],
    y: origin.y + step * values[2 * index + 1],
  });
  const fields = TASKS[model.task]({ tensors, model, photo, region, inPhoto });
  return /** @type {Prediction} */ ({ outputs, region, ...fields });
}

/** @type {Record<Predicting["task"], (run: Run) => object>} */
const TASKS = {
  classification({ tensors, model }) {
    const scores = Float32Array.from(tensors[model.output]);
    const probabilities = model.logits ? softmax(scores) : scores;
    const top = [...probabilities.entries()]
      .sort((a, b) => b[1] - a[1])
      .slice(0, TOP_CLASSES)
      .map(([classIndex, score]) => ({ classIndex, label: nameOf(classIndex, model), score }));
    return { probabilities, top };
  },

  embedding: ({ tensors, model }) => ({ embedding: tensors[model.output] }),

  segmentation({ tensors: { class_mask: classes }, model: { columns }, region }) {
    return { mask: { classes, width: columns, height: classes.length / columns, region } };
  },

  detection({ tensors, model, photo, inPhoto }) {
    const corner = (/** @type {number} */ index) => {
      const { x, y } = inPhoto(tensors.boxes, index);
      return [Math.min(Math.max(x, 0), photo.width), Math.min(Math.max(y, 0), photo.height)];
    };
    const found = [...tensors.scores.entries()].filter(([, score]) => score > 0);
    const boxes = found.map(([slot, score]) => {
      const [[x, y], [right, bottom]] = [corner(2 * slot), corner(2 * slot + 1)];
      const classIndex = tensors.classes[slot];
      const box = { x, y, width: right - x, height: bottom - y };
      return { classIndex, label: nameOf(classIndex, model), score, box };
    });
    return { boxes };
  },

  keypoints({ tensors, model, inPhoto }) {
    const points = [...tensors.confidences.entries()].map(([index, confidence]) => ({
      label: nameOf(index, model, "point"),
      confidence,
      point: inPhoto(tensors.points, index),
    }));
    return { points };
  },

  image({ tensors: { picture: rgb }, model: { columns } }) {
    const data = new Uint8ClampedArray((4 * rgb.length) / 3).fill(255);
    for (let i = 0; i < rgb.length; i++) data[i + Math.floor(i / 3)] = rgb[i];
    return { picture: { width: columns, height: rgb.length / 3 / columns, data } };
  },

  tensors: () => ({}),
};

/** @type {typeof import("./api.js").classAt} */
export function classAt({ classes, width, height, region }, x, y) {
  const column = Math.floor(((x - region.x) / region.width) * width);
  const row = Math.floor(((y - region.y) / region.height) * height);
  const seen = column >= 0 && column < width && row >= 0 && row < height;
  return seen ? classes[row * width + column] : -1;
}

/** @param {Float32Array} logits */
function softmax(logits) {
  const highest = logits.reduce((a, b) => Math.max(a, b));
  const likelihoods = logits.map((logit) => Math.exp(logit - highest));
  const total = likelihoods.reduce((a, b) => a + b);
  return likelihoods.map((each) => each / total);
}

/**
 * @param {number} index
 * @param {Run["model"]} model
 */
function nameOf(index, { labels }, noun = "class") {
  return labels[index] ?? `${noun} ${index}`;
}
