/** What a picture can be read from. A `File` is a `Blob`, and a video gives its current frame. */
export type PictureSource = ImageBitmapSource;

/** A picture on its way to a worker. */
export type Bitmap = ImageBitmap;

/** The picture that `readPicture` reads, for drawing, with the same checks. Close it when done. */
export function bitmapOf(source: PictureSource): Promise<Bitmap>;
