package sdk.core

/** Pixels that are read where they lie, and how to make them upright: turn first, then mirror. */
abstract class Picture internal constructor(
    internal val columns: Int,
    internal val rows: Int,
    rotationDegrees: Int,
    mirrored: Boolean
) {
    init {
        require(columns > 0 && rows > 0) { "The picture is ${columns}x$rows, so it is empty." }
        require(rotationDegrees % 90 == 0) {
            "The rotation is $rotationDegrees degrees; give 0, 90, 180 or 270."
        }
    }

    private val turns = (rotationDegrees / 90).mod(4)
    private val sideways = turns % 2 == 1
    private val flipsColumns = (turns >= 2) != (mirrored && !sideways)
    private val flipsRows = (turns in 1..2) != (mirrored && sideways)

    /** Once it is upright. */
    val width = if (sideways) rows else columns

    /** Once it is upright. */
    val height = if (sideways) columns else rows

    /** A stored pixel in sRGB, as 0xAARRGGBB. Alpha is ignored. */
    internal abstract fun argb(column: Int, row: Int): Int

    /** The same for a rectangle of stored pixels, whose rows start [stride] apart. */
    internal open fun copy(xs: IntRange, ys: IntRange, into: IntArray, stride: Int) {
        for (y in ys) for (x in xs) into[(y - ys.first) * stride + x - xs.first] = argb(x, y)
    }

    internal operator fun contains(point: Point) =
        point.x in 0.0..width.toDouble() && point.y in 0.0..height.toDouble()

    /** The stored column and row of the upright picture's column and row. */
    internal fun stored(upright: Point) = storedStep(upright) +
        Point(if (flipsColumns) columns - 1.0 else 0.0, if (flipsRows) rows - 1.0 else 0.0)

    internal fun storedStep(upright: Point): Point {
        val (x, y) = if (sideways) Point(upright.y, upright.x) else upright
        return Point(if (flipsColumns) -x else x, if (flipsRows) -y else y)
    }
}
