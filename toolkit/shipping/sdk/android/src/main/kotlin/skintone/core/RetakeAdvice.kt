package skintone.core

import kotlin.math.sqrt

/**
 * What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
 * never by its mean, which would take dark skin for a bad photo.
 */
internal fun retakeAdvice(crop: ByteArray, eyeDistance: Double): List<Advice> {
    val face = pixelsIn(Rules.FACE_ROWS, Rules.FACE_COLUMNS).map { pixel ->
        IntArray(3) { crop[pixel * 3 + it].toInt() and 0xFF }
    }

    fun share(test: (IntArray) -> Boolean) = face.count(test).toDouble() / face.size
    val dark = share { it.max() >= Rules.LIT_LEVEL } < Rules.MIN_LIT_SHARE
    val clipped = share { it.max() >= Rules.CLIPPED_LEVEL } > Rules.MAX_CLIPPED_SHARE
    val grey = share { it.max() - it.min() >= Rules.COLOURED_SPREAD } < Rules.MIN_COLOURED_SHARE
    return Advice.entries.filter {
        when (it) {
            Advice.TOO_DARK -> dark
            Advice.CLIPPED -> clipped
            Advice.NO_COLOUR -> !dark && (if (grey) !clipped else isToned(crop))
            Advice.TOO_SMALL -> eyeDistance < Rules.MIN_EYE_DISTANCE
        }
    }
}

/** Whether the crop has next to no colour beyond what its brightness explains, as in sepia. */
private fun isToned(crop: ByteArray): Boolean {
    fun level(pixel: Int, channel: Int) = crop[pixel * 3 + channel].toInt() and 0xFF
    val brightness = IntArray(Rules.SIZE * Rules.SIZE) {
        (299 * level(it, 0) + 587 * level(it, 1) + 114 * level(it, 2)) / 1000
    }
    val tones = brightness.indices.groupBy { brightness[it] }.values
    val own = listOf(0, 2).map { channel ->
        val tint = DoubleArray(brightness.size) { (level(it, channel) - brightness[it]).toDouble() }
        for (pixels in tones) {
            val usual = pixels.sumOf { tint[it] } / pixels.size
            for (pixel in pixels) tint[pixel] -= usual
        }
        tint
    }
    val face = pixelsIn(Rules.FACE_ROWS, Rules.FACE_COLUMNS).map { brightness[it] }.average()
    val limit = minOf(Rules.MIN_OWN_COLOUR, Rules.MIN_OWN_COLOUR_SHARE * face)
    val whole = 0 until Rules.SIZE
    return tones.size >= Rules.MIN_TONES &&
        strength(own, whole, whole, Rules.CROP_BLOCK) < limit &&
        strength(own, Rules.FACE_ROWS, Rules.FACE_COLUMNS, Rules.FACE_BLOCK) < Rules.MIN_OWN_COLOUR
}

/** The root mean square of the tints in a region, once averaged over squares. */
private fun strength(tints: List<DoubleArray>, rows: IntRange, columns: IntRange, block: Int) =
    (rows step block).flatMap { top ->
        (columns step block).map { left ->
            val square = pixelsIn(top until top + block, left until left + block)
            tints.map { tint -> square.sumOf { tint[it] } / square.size }.sumOf { it * it }
        }
    }.average().let(::sqrt)

private fun pixelsIn(rows: IntRange, columns: IntRange) =
    rows.flatMap { row -> columns.map { row * Rules.SIZE + it } }
