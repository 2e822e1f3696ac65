// An answer, from the skin model's outputs or from any other Gaussian.
import { colourBar } from "./bar.js";
import { Bundled, THRESHOLD, THRESHOLD_KNOTS, THRESHOLD_OFFSETS } from "./bundled.js";
import { labOf, toSrgb } from "./colour.js";
import { interpolated, principal } from "./matrices.js";

/** @import { Numbers } from "./matrices.js" */
/** @typedef {Omit<import("../api.js").Answer, "advice">} Colour */

const IDS = { colourId: Bundled.colourId, modelId: Bundled.modelId };

/**
 * @param {import("../api.js").SkinToneOutputs} outputs
 * @returns {Colour}
 */
export function answerIn(outputs) {
  return {
    ...IDS,
    lab: labOf(outputs.lab),
    srgb: srgbOf(outputs.srgb),
    covariance: [...outputs.covariance],
    logDet: outputs.logDet,
    axis: labOf(outputs.axis),
    bar: triples(outputs.barSrgb).map(srgbOf),
    barLab: triples(outputs.barLab).map(labOf),
    uncertain: outputs.uncertain > 0.5,
  };
}

/**
 * What the model would say for this mean and covariance.
 * @param {Numbers} mean
 * @param {Numbers} covariance
 * @returns {Colour}
 */
export function answerOf(mean, covariance) {
  const { variances, axis } = principal(covariance);
  const lighter = axis.map((value) => (axis[0] < 0 ? -value : value));
  const barLab = colourBar(mean, lighter, Math.sqrt(Math.max(...variances)));
  const logDet = Math.log(variances[0] * variances[1] * variances[2]);
  return {
    ...IDS,
    lab: labOf(mean),
    srgb: toSrgb(labOf(mean)),
    covariance,
    logDet,
    axis: labOf(lighter),
    bar: barLab.map(toSrgb),
    barLab,
    uncertain: logDet > THRESHOLD + interpolated(mean[0], THRESHOLD_KNOTS, THRESHOLD_OFFSETS),
  };
}

/** @param {Float32Array} values */
function triples(values) {
  return Array.from({ length: values.length / 3 }, (_, i) => values.subarray(3 * i));
}

/** @param {Float32Array} values */
function srgbOf([red, green, blue]) {
  return { red, green, blue };
}
