package skintone.core

import kotlin.math.abs

/** A square of pixels, whose point p shows the upright picture's point origin + step * p. */
internal class View(val origin: Point, val step: Point, val size: Int)

/** The view in which a picture's [eyes] lie at [places], which are level. */
internal fun viewOf(eyes: Eyes, places: Eyes, size: Int): View {
    val step = (eyes.right - eyes.left) / places.distance
    return View(eyes.left - step * places.left, step, size)
}

/** Pixels of a view. Each is the mean of up to [most] x [most] bilinear samples. */
internal class Part(val rows: IntRange, val columns: IntRange, val most: Int)

/** The contract's crop within the model's window. No graph reads the rest of [rgb]. */
internal fun Picture.align(eyes: Eyes, rgb: ByteArray) =
    rgb.also { resample(viewOf(eyes, Rules.CROP_EYES, Rules.SIZE), Rules.WINDOW, it) }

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
