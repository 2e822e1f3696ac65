package skintone.core

import kotlin.math.ceil
import kotlin.math.max
import kotlin.math.min
import kotlin.math.roundToLong

private const val PIXEL = 1L shl 32 // positions are whole numbers, with this many to a pixel
private const val WEIGHT = 1L shl 24 // of all the samples of one output pixel together

/** The contract's crop, written into [rgb]. */
internal fun Picture.align(eyes: Eyes, rgb: ByteArray): ByteArray {
    val step = (eyes.right - eyes.left) / Rules.CROP_EYES.distance
    val origin = eyes.left - step * Rules.CROP_EYES.left
    return resample(origin, step, Rules.SIZE, Rules.MAX_SAMPLES, rgb)
}

/**
 * Fills [rgb] with the square whose point p shows the upright picture's point origin + step * p.
 * Each pixel is the mean of up to [most] x [most] bilinear samples, with the edges repeated.
 */
internal fun Picture.resample(
    origin: Point,
    step: Point,
    size: Int,
    most: Int,
    rgb: ByteArray
): ByteArray {
    val n = ceil(step.length - 1e-6).toInt().coerceIn(1, most)
    val spacing = step / n.toDouble()
    val (firstX, firstY) = fixed(stored(origin + spacing * Point(0.5, 0.5) - Point(0.5, 0.5)))
    val (acrossX, acrossY) = fixed(storedStep(spacing))
    val (downX, downY) = fixed(storedStep(spacing * Point(0.0, 1.0)))
    val sum = Sum(this, WEIGHT / (n * n))
    for (row in 0 until size) {
        for (column in 0 until size) {
            for (j in row * n until row * n + n) {
                for (k in column * n until column * n + n) {
                    sum.add(firstX + k * acrossX + j * downX, firstY + k * acrossY + j * downY)
                }
            }
            sum.moveTo(rgb, (row * size + column) * 3)
        }
    }
    return rgb
}

private fun fixed(point: Point) = (point.x * PIXEL).roundToLong() to (point.y * PIXEL).roundToLong()

/** Adds up samples that each have this [weight]. Red and blue share a number, to save work. */
private class Sum(private val picture: Picture, private val weight: Long) {
    // Just short of the last pixel, so that a sample always has a next one.
    private val lastX = max((picture.columns - 1) * PIXEL - 1, 0)
    private val lastY = max((picture.rows - 1) * PIXEL - 1, 0)
    private val nextColumn = min(picture.columns - 1, 1)
    private val nextRow = min(picture.rows - 1, 1)
    private var redAndBlue = 0L
    private var green = 0L

    fun add(anyX: Long, anyY: Long) {
        val x = min(max(anyX, 0), lastX)
        val y = min(max(anyY, 0), lastY)
        val column = (x shr 32).toInt()
        val row = (y shr 32).toInt()
        val right = share(weight, x)
        val lower = share(weight, y)
        val both = share(right, y)
        add(picture.argb(column, row), weight - right - lower + both)
        add(picture.argb(column + nextColumn, row), right - both)
        add(picture.argb(column, row + nextRow), lower - both)
        add(picture.argb(column + nextColumn, row + nextRow), both)
    }

    fun moveTo(rgb: ByteArray, start: Int) {
        rgb[start] = level(redAndBlue ushr 32)
        rgb[start + 1] = level(green shr 8)
        rgb[start + 2] = level(redAndBlue)
        redAndBlue = 0
        green = 0
    }

    private fun add(argb: Int, part: Long) {
        val pixel = argb.toLong()
        redAndBlue += part * ((pixel and 0xFF0000 shl 16) or (pixel and 0xFF))
        green += part * (pixel and 0xFF00)
    }

    private fun share(whole: Long, position: Long) =
        (whole * (position and PIXEL - 1) + PIXEL / 2) shr 32

    private fun level(total: Long) = ((total + WEIGHT / 2) shr 24).toByte()
}
