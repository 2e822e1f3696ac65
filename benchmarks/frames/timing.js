// JavaScript's program for frame_speed.py, which says what it takes and gives. It is a worker beside
// the package's files, and its name holds the arguments.
import * as models from "./bindings/models.js";
import { resample } from "./bindings/resampling.js";
import { download } from "./engine/download.js";
import { openEngine } from "./engine/litert.js";
import { partsOf } from "./engine/picture.js";
import { viewOf } from "./skin/alignment.js";
import { Bundled } from "./skin/bundled.js";
import { rank } from "./skin/ranking.js";
import { CROP_EYES, MAX_SAMPLES, MOST_FOLLOWED } from "./skin/rules.js";
import { handlers } from "./skin/worker.js";

const file = (name) => download(`files/${name}`);

async function stockRoute() {
  const blazeFace = await openEngine(await file("BlazeFace.tflite"));
  const resNet = await openEngine(await file("ResNet.tflite"));
  const anchors = new TextDecoder()
    .decode(await file("anchors.txt"))
    .split("\n")
    .map(Number);
  return async (bitmap, samples) => {
    const frame = partsOf(bitmap);
    const origin = { x: (frame.width - frame.height) / 2, y: 0 };
    const step = { x: frame.height / 128, y: 0 };
    const input = new Float32Array(resample(frame, { origin, step }, 128, 1));
    for (let i = 0; i < input.length; i++) input[i] = input[i] * (2 / 255) - 1;
    const { classificators: scores, regressors: boxes } = await blazeFace.run({ input });
    const best = scores.indexOf(Math.max(...scores));
    const [left, right] = [16 * best + 4, 16 * best + 6].map((x) => ({
      x: origin.x + step.x * (anchors[2 * best] + boxes[x]),
      y: step.x * (anchors[2 * best + 1] + boxes[x + 1]),
    }));
    const image = resample(frame, viewOf({ left, right }, CROP_EYES), 128, samples);
    const [l, a, b] = (await resNet.run({ args_0: image })).mean;
    const distance = ({ lab }) => Math.hypot(lab.l - l, lab.a - a, lab.b - b);
    return [left, Bundled.shades.toSorted((one, other) => distance(one) - distance(other))];
  };
}

const [width, height, layout, seconds] = JSON.parse(self.name);
const ours = handlers();
const { SkinToneModel, FaceFinderModel, SkinReferenceModel, PhotoQualityModel } = models;
const files = [SkinToneModel, FaceFinderModel, SkinReferenceModel, PhotoQualityModel];
await ours.open(files.map(({ url }) => url));
const frames = [];
for (const number of [0, 1]) {
  const bytes = new Uint8ClampedArray(await file(`${width}-${number}.${layout}`));
  frames.push(await createImageBitmap(new ImageData(bytes, width, height)));
}
const stock = await stockRoute();
const ranked = (seen) => [seen.eyes.left, rank(seen, Bundled.shades)];
const routes = [
  (bitmap) => stock(bitmap, MAX_SAMPLES),
  (bitmap) => stock(bitmap, 1),
  (bitmap) => ours.estimate({ bitmap }).then(ranked),
  (bitmap) => ours.follow({ bitmap }).then(ranked),
];
const [lines, end, count] = [[], performance.now() + seconds * 1e3, MOST_FOLLOWED + 1];
while (performance.now() < end) {
  for (const [number, route] of routes.entries()) {
    const [eye] = await route(await createImageBitmap(frames[1])); // warms the caches
    const start = performance.now();
    for (let i = 0; i < count; i++) await route(await createImageBitmap(frames[i % 2]));
    lines.push([number, eye.x, eye.y, ((performance.now() - start) * 1e3) / count].join(" "));
  }
}
postMessage(lines.join("\n"));
