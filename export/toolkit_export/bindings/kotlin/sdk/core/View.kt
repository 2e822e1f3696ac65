package sdk.core

import kotlin.math.abs

/** Rows of [size] pixels, whose point p shows the upright picture's point origin + step * p. */
internal class View(val origin: Point, val step: Point, val size: Int)

/** Pixels of a view. Each is the mean of up to [most] x [most] bilinear samples, 64 x 64 at most. */
internal class Part(val rows: IntRange, val columns: IntRange, val most: Int)

/** Beyond the picture, its edges repeat. */
internal fun Picture.resample(view: View, part: Part, rgb: ByteArray) {
    val sampler = Sampler(this, view, part.most)
    // A camera's frame lies on its side, and is read faster along its stored rows.
    if (storedStep(view.step).run { abs(x) < abs(y) }) {
        for (column in part.columns) for (row in part.rows) sampler.write(row, column, rgb)
    } else {
        for (row in part.rows) for (column in part.columns) sampler.write(row, column, rgb)
    }
}
