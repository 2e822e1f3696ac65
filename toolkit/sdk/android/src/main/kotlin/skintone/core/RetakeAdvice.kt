package skintone.core

import kotlin.math.max
import kotlin.math.min
import kotlin.math.sqrt
import skintone.core.Rules.FACE_COLUMNS
import skintone.core.Rules.FACE_ROWS
import skintone.core.Rules.SIZE

private val WHOLE = 0 until SIZE

/**
 * What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
 * never by its mean, which would take dark skin for a bad photo.
 */
internal fun retakeAdvice(crop: ByteArray): List<Advice> {
    val face = Levels(crop, FACE_ROWS, FACE_COLUMNS)
    val noColour = !face.isDark && (if (face.isGrey) !face.isClipped else isToned(crop))
    return listOfNotNull(
        Advice.TOO_DARK.takeIf { face.isDark },
        Advice.CLIPPED.takeIf { face.isClipped },
        Advice.NO_COLOUR.takeIf { noColour }
    )
}

internal fun isGreyscale(crop: ByteArray) = Levels(crop, WHOLE, WHOLE).isGreyscale

internal fun Picture.isGreyscale(): Boolean {
    val levels = Levels()
    for (y in 0 until height step height / Rules.GLANCE + 1) {
        for (x in 0 until width step width / Rules.GLANCE + 1) {
            val (column, row) = stored(Point(x.toDouble(), y.toDouble()))
            val pixel = argb(column.toInt(), row.toInt())
            levels.add(pixel shr 16 and 0xFF, pixel shr 8 and 0xFF, pixel and 0xFF)
        }
    }
    return levels.isGreyscale
}

private class Levels() {
    private var count = 0.0
    private var lit = 0
    private var clipped = 0
    private var coloured = 0
    private var lowest = 255
    private var highest = 0

    val isDark get() = lit / count < Rules.MIN_LIT_SHARE
    val isClipped get() = clipped / count > Rules.MAX_CLIPPED_SHARE
    val isGrey get() = coloured / count < Rules.MIN_COLOURED_SHARE

    /** Grey, and not merely blank or dark. */
    val isGreyscale get() = isGrey && highest - lowest > Rules.BLANK

    constructor(crop: ByteArray, rows: IntRange, columns: IntRange) : this() {
        crop.forPixels(rows, columns, ::add)
    }

    fun add(red: Int, green: Int, blue: Int) {
        val low = minOf(red, green, blue)
        val high = maxOf(red, green, blue)
        count++
        if (high >= Rules.LIT_LEVEL) lit++
        if (high >= Rules.CLIPPED_LEVEL) clipped++
        if (high - low >= Rules.COLOURED_SPREAD) coloured++
        lowest = min(lowest, low)
        highest = max(highest, high)
    }
}

/** Whether the crop has next to no colour beyond what its brightness explains, as in sepia. */
private fun isToned(crop: ByteArray): Boolean {
    val counts = IntArray(256) // these three by brightness
    val reds = DoubleArray(256)
    val blues = DoubleArray(256)
    crop.forPixels(WHOLE, WHOLE) { red, green, blue ->
        val tone = brightness(red, green, blue)
        counts[tone]++
        reds[tone] += red
        blues[tone] += blue
    }

    // The root mean square of what brightness leaves unexplained, once averaged over squares.
    fun ownColour(rows: IntRange, columns: IntRange, block: Int): Double {
        var squares = 0.0
        for (top in rows step block) {
            for (left in columns step block) {
                var redder = 0.0
                var bluer = 0.0
                crop.forPixels(top..<top + block, left..<left + block) { red, green, blue ->
                    val tone = brightness(red, green, blue)
                    redder += red - reds[tone] / counts[tone]
                    bluer += blue - blues[tone] / counts[tone]
                }
                squares += redder * redder + bluer * bluer
            }
        }
        return sqrt(squares / (rows.count() * columns.count())) / block
    }

    var total = 0.0
    crop.forPixels(FACE_ROWS, FACE_COLUMNS) { red, green, blue ->
        total += brightness(red, green, blue)
    }
    val face = total / (FACE_ROWS.count() * FACE_COLUMNS.count())
    val limit = min(Rules.MIN_OWN_COLOUR, Rules.MIN_OWN_COLOUR_SHARE * face)
    return counts.count { it > 0 } >= Rules.MIN_TONES &&
        ownColour(FACE_ROWS, FACE_COLUMNS, Rules.FACE_BLOCK) < Rules.MIN_OWN_COLOUR &&
        ownColour(WHOLE, WHOLE, Rules.CROP_BLOCK) < limit
}

private fun brightness(red: Int, green: Int, blue: Int) =
    (299 * red + 587 * green + 114 * blue) / 1000

private inline fun ByteArray.forPixels(
    rows: IntRange,
    columns: IntRange,
    visit: (Int, Int, Int) -> Unit
) {
    for (row in rows) {
        for (column in columns) {
            val start = (row * SIZE + column) * 3
            visit(level(start), level(start + 1), level(start + 2))
        }
    }
}

internal fun ByteArray.level(index: Int) = this[index].toInt() and 0xFF
