package sdk.core

import kotlin.math.hypot

/** In pixels from the upright picture's top left corner; the first pixel's centre is (0.5, 0.5). */
data class Point(val x: Double, val y: Double) {
    internal val length get() = hypot(x, y)

    internal operator fun plus(other: Point) = Point(x + other.x, y + other.y)

    internal operator fun minus(other: Point) = Point(x - other.x, y - other.y)

    internal operator fun div(divisor: Double) = Point(x / divisor, y / divisor)

    /** As complex numbers, x + iy: one turns and scales the other. */
    internal operator fun times(other: Point) =
        Point(x * other.x - y * other.y, x * other.y + y * other.x)
}
