import { sourceOf } from "./host.js";
import { readPicture, rgbOf } from "./picture.js";

const HEADER = /'descr': '(\|u1|<f4|<i4)', 'fortran_order': False, 'shape': \((.*?)\)/;

/** One input's reference cases, from a bundle's `.npy` file. */
export class Cases {
  #values;
  #shape;

  /** @param {Uint8Array} npy */
  constructor(npy) {
    const start = 10 + npy[8] + 256 * npy[9];
    const header = String.fromCharCode(...npy.subarray(10, start));
    const found = HEADER.exec(header);
    const [count, ...shape] = found?.[2].match(/\d+/g)?.map(Number) ?? [];
    const Values =
      found?.[1] === "|u1" ? Uint8Array : found?.[1] === "<i4" ? Int32Array : Float32Array;
    this.count = count;
    this.size = shape.reduce((size, length) => size * length, 1);
    if (!count || npy.length - start !== count * this.size * Values.BYTES_PER_ELEMENT) {
      throw new Error("These are not whole reference cases. Use the bundle's verify folder.");
    }
    this.#values = new Values(npy.slice(start).buffer);
    this.#shape = shape;
    this.arePictures = Values === Uint8Array && shape.length === 3 && shape[2] === 3;
  }

  /**
   * A picture takes the path of a photo, so that a browser that alters pixels fails the check.
   * @param {number} index
   */
  async at(index) {
    const values = this.#values.subarray(index * this.size, (index + 1) * this.size);
    if (!this.arePictures) return values;
    const [height, width] = this.#shape;
    const data = new Uint8ClampedArray(4 * width * height).fill(255);
    for (let i = 0; i < values.length; i++) data[i + Math.floor(i / 3)] = values[i];
    return rgbOf(await readPicture(sourceOf({ width, height, data })));
  }
}
