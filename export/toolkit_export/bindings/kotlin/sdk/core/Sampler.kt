package sdk.core

import kotlin.math.ceil
import kotlin.math.max
import kotlin.math.min
import kotlin.math.roundToLong

private const val PIXEL = 1L shl 32 // positions are whole numbers, with this many to a pixel
private const val WEIGHT = 1L shl 24 // of all the samples of one output pixel together

/** Computes a view's pixels, each from up to `most` x `most` samples. */
internal class Sampler(private val picture: Picture, view: View, most: Int) {
    private val n = ceil(view.step.length - 1e-6).toInt().coerceIn(1, most)
    private val size = view.size
    private val weight = WEIGHT / (n * n)
    private val spacing = view.step / n.toDouble()
    private val half = Point(0.5, 0.5)
    private val first = Fixed(picture.stored(view.origin + spacing * half - half))
    private val across = Fixed(picture.storedStep(spacing))
    private val down = Fixed(picture.storedStep(spacing * Point(0.0, 1.0)))

    // Just short of the last pixel, so that a sample always has a next one.
    private val lastX = max((picture.columns - 1) * PIXEL - 1, 0)
    private val lastY = max((picture.rows - 1) * PIXEL - 1, 0)
    private val nextColumn = min(picture.columns - 1, 1)
    private val nextRow = min(picture.rows - 1, 1)

    // Red and blue share a number, to save work.
    private var redAndBlue = 0L
    private var green = 0L

    fun write(row: Int, column: Int, rgb: ByteArray) {
        redAndBlue = 0
        green = 0
        for (j in row * n until row * n + n) {
            for (k in column * n until column * n + n) {
                add(first.x + k * across.x + j * down.x, first.y + k * across.y + j * down.y)
            }
        }
        val start = (row * size + column) * 3
        rgb[start] = level(redAndBlue ushr 32)
        rgb[start + 1] = level(green shr 8)
        rgb[start + 2] = level(redAndBlue)
    }

    private fun add(anyX: Long, anyY: Long) {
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

    private fun add(argb: Int, part: Long) {
        val pixel = argb.toLong()
        redAndBlue += part * ((pixel and 0xFF0000 shl 16) or (pixel and 0xFF))
        green += part * (pixel and 0xFF00)
    }

    private fun share(whole: Long, position: Long) =
        (whole * (position and PIXEL - 1) + PIXEL / 2) shr 32

    private fun level(total: Long) = ((total + WEIGHT / 2) shr 24).toByte()
}

private class Fixed(point: Point) {
    val x = (point.x * PIXEL).roundToLong()
    val y = (point.y * PIXEL).roundToLong()
}
