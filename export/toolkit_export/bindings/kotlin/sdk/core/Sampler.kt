package sdk.core

import kotlin.math.abs
import kotlin.math.ceil
import kotlin.math.max
import kotlin.math.min
import kotlin.math.roundToLong

private const val PIXEL = 1L shl 32 // positions are whole numbers, with this many to a pixel
private const val WEIGHT = 1L shl 24 // of all the samples of one output pixel together
private const val BLOCK = 128 // samples along each side of the part of a view that is done at once
private const val COPY_WITHIN = 2 // pixels between samples; then a copy reads fewer than they do
private const val COPY_SIDE = 3 * BLOCK // pixels; a turned block spans under 3 for each sample

private val copies = object : ThreadLocal<IntArray>() {
    override fun initialValue() = IntArray(COPY_SIDE * COPY_SIDE)
}

/** Computes a view's pixels, a line of samples at a time. */
internal class Sampler(private val picture: Picture, view: View, part: Part) {
    private val wanted = ceil(view.step.length - 1e-6).toInt()
    private val n = wanted.coerceIn(1, part.most)
    private val weight = WEIGHT / (n * n)
    private val first: Fixed
    private val along: Axis
    private val across: Axis

    init {
        val (spacing, half) = view.step / n.toDouble() to Point(0.5, 0.5)
        first = Fixed(picture.stored(view.origin + spacing * half - half))
        val columns = Axis(part.columns, Fixed(picture.storedStep(spacing)), 3)
        val down = Fixed(picture.storedStep(spacing * Point(0.0, 1.0)))
        val rows = Axis(part.rows, down, 3 * view.size)
        // A camera's frame lies on its side, and is read faster along its stored rows.
        along = if (abs(columns.step.x) < abs(down.x)) rows else columns
        across = if (along === rows) columns else rows
    }

    private val copy = checkNotNull(copies.get())

    // Where the line starts, and how many places it has.
    private var x = 0L
    private var y = 0L
    private var count = 0

    // For each place. Red and blue share a number, to save work.
    private val redAndBlue = LongArray(BLOCK)
    private val green = LongArray(BLOCK)

    fun write(rgb: ByteArray) {
        for (lines in across.pixels.cut(BLOCK / n)) {
            for (pixels in along.pixels.cut(BLOCK / n)) writeBlock(lines, pixels, rgb)
        }
    }

    private fun writeBlock(lines: IntRange, pixels: IntRange, rgb: ByteArray) {
        val start = first.moved(pixels.first * n, along.step).moved(lines.first * n, across.step)
        x = start.x
        y = start.y
        count = pixels.size * n
        val isDense = wanted <= COPY_WITHIN * n
        val corner = if (isDense) copyBlock(start, lines.size * n) else null
        for (line in lines) {
            repeat(n) {
                if (corner != null) addFromCopy(corner) else addInPlace()
                x += across.step.x
                y += across.step.y
            }
            moveMeans(rgb, line * across.bytes + pixels.first * along.bytes)
        }
    }

    /**
     * Close samples share pixels, so each is fetched and converted only once. It gives the first
     * one's index among rows as long as the copy's, or null at the picture's edge.
     */
    private fun copyBlock(start: Fixed, lines: Int): Int? {
        val ends = listOf(start, start.moved(lines - 1, across.step))
        val corners = ends + ends.map { it.moved(count - 1, along.step) }
        val xs = corners.minOf { whole(it.x) }..corners.maxOf { whole(it.x) } + 1
        val ys = corners.minOf { whole(it.y) }..corners.maxOf { whole(it.y) } + 1
        if (min(xs.first, ys.first) < 0) return null
        if (xs.last >= picture.columns || ys.last >= picture.rows) return null
        picture.copy(xs, ys, copy, COPY_SIDE)
        return ys.first * COPY_SIDE + xs.first
    }

    private fun addInPlace() = forEachPlace { place, x, y ->
        addBilinear(place, x, y) { right, down ->
            picture.argb(column(x + right * PIXEL), row(y + down * PIXEL))
        }
    }

    private fun addFromCopy(corner: Int) = forEachPlace { place, x, y ->
        val index = whole(y) * COPY_SIDE + whole(x) - corner
        addBilinear(place, x, y) { right, down -> copy[index + down * COPY_SIDE + right] }
    }

    private inline fun forEachPlace(add: (Int, Long, Long) -> Unit) {
        val (dx, dy) = along.step
        var x = x
        var y = y
        for (place in 0 until count) {
            add(place, x, y)
            x += dx
            y += dy
        }
    }

    private inline fun addBilinear(place: Int, x: Long, y: Long, corner: (Int, Int) -> Int) {
        val a = corner(0, 0)
        val b = corner(1, 0)
        val c = corner(0, 1)
        val d = corner(1, 1)
        val right = share(weight, x)
        val ofD = share(right, y)
        val ofC = share(weight, y) - ofD
        val ofB = right - ofD
        val ofA = weight - right - ofC
        redAndBlue[place] += ofA * redAndBlueOf(a) + ofB * redAndBlueOf(b) +
            ofC * redAndBlueOf(c) + ofD * redAndBlueOf(d)
        green[place] += ofA * greenOf(a) + ofB * greenOf(b) + ofC * greenOf(c) + ofD * greenOf(d)
    }

    /** Writes every [n] places as one pixel, and starts again from zero. */
    private fun moveMeans(rgb: ByteArray, offset: Int) {
        var start = offset
        var left = n
        var outer = 0L
        var middle = 0L
        for (place in 0 until count) {
            outer += redAndBlue[place]
            middle += green[place]
            if (--left > 0) continue
            rgb[start] = level(outer ushr 32)
            rgb[start + 1] = level(middle shr 8)
            rgb[start + 2] = level(outer)
            start += along.bytes
            left = n
            outer = 0
            middle = 0
        }
        redAndBlue.fill(0)
        green.fill(0)
    }

    private fun column(x: Long) = max(min(whole(x), picture.columns - 1), 0)

    private fun row(y: Long) = max(min(whole(y), picture.rows - 1), 0)
}

/** A view's rows or columns: which, and how far apart their samples and their bytes lie. */
private class Axis(val pixels: IntRange, val step: Fixed, val bytes: Int)

private data class Fixed(val x: Long, val y: Long) {
    constructor(at: Point) : this((at.x * PIXEL).roundToLong(), (at.y * PIXEL).roundToLong())

    fun moved(count: Int, step: Fixed) = Fixed(x + count * step.x, y + count * step.y)
}

private val IntRange.size get() = last + 1 - first

private fun IntRange.cut(size: Int) = step(size).map { it..min(it + size - 1, last) }

private fun whole(position: Long) = (position shr 32).toInt()

private fun share(all: Long, position: Long) = (all * (position and PIXEL - 1) + PIXEL / 2) shr 32

private fun redAndBlueOf(argb: Int) = argb.toLong().let {
    (it and 0xFF0000 shl 16) or (it and 0xFF)
}

private fun greenOf(argb: Int) = argb.toLong() and 0xFF00

private fun level(total: Long) = ((total + WEIGHT / 2) shr 24).toByte()
