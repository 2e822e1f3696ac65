package sdk.core

/** Rows of [size] pixels, whose point p shows the upright picture's point origin + step * p. */
internal class View(val origin: Point, val step: Point, val size: Int)

/** Pixels of a view, each the mean of up to [most] x [most] bilinear samples, 64 x 64 at most. */
internal class Part(val rows: IntRange, val columns: IntRange, val most: Int)

/** Beyond the picture, its edges repeat. */
internal fun Picture.resample(view: View, part: Part, rgb: ByteArray) =
    Sampler(this, view, part).write(rgb)
