package skintone.core

import kotlin.math.max

/** [left] is the eye on the picture's left once the face is upright. */
data class Eyes(val left: Point, val right: Point) {
    val distance get() = (right - left).length

    internal val middle get() = (left + right) / 2.0

    /** How far the eye that moved more has gone, in the earlier face's eye distances. */
    internal fun movedFrom(earlier: Eyes) =
        max((left - earlier.left).length, (right - earlier.right).length) / earlier.distance
}

/** The view in which a picture's [eyes] lie at [places], which are level. */
internal fun viewOf(eyes: Eyes, places: Eyes, size: Int): View {
    val step = (eyes.right - eyes.left) / places.distance
    return View(eyes.left - step * places.left, step, size)
}

/** The contract's crop within the model's window. No graph reads the rest of [rgb]. */
internal fun Picture.align(eyes: Eyes, rgb: ByteArray, most: Int = Rules.MAX_SAMPLES) = rgb.also {
    val window = Part(Rules.WINDOW_ROWS, Rules.WINDOW_COLUMNS, most)
    resample(viewOf(eyes, Rules.CROP_EYES, Rules.SIZE), window, it)
}
