import type { Frame } from "react-native-vision-camera";
import type { Picture } from "./api.js";

/** An upright sRGB picture, row by row from the top: RGB or RGBA bytes, from 0 to 255. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
}

/**
 * What a picture can be read from. A frame must be in sRGB, and come from an output with
 * `pixelFormat: "rgb"` and `enablePhysicalBufferRotation: true`. Dispose of it yourself.
 */
export type PictureSource = Frame | Pixels;

export type Bitmap = Picture;

/** The same as `readPicture`, since React Native has no bitmaps. */
export function bitmapOf(source: PictureSource): Promise<Bitmap>;
