package skintone.core

/** [left] is the eye on the picture's left once the face is upright. */
data class Eyes(val left: Point, val right: Point) {
    val distance get() = (right - left).length

    internal val middle get() = (left + right) / 2.0
}

/** The view in which a picture's [eyes] lie at [places], which are level. */
internal fun viewOf(eyes: Eyes, places: Eyes, size: Int): View {
    val step = (eyes.right - eyes.left) / places.distance
    return View(eyes.left - step * places.left, step, size)
}

/** The contract's crop within the model's window. No graph reads the rest of [rgb]. */
internal fun Picture.align(eyes: Eyes, rgb: ByteArray) =
    rgb.also { resample(viewOf(eyes, Rules.CROP_EYES, Rules.SIZE), Rules.WINDOW, it) }
