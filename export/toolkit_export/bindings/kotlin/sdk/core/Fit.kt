package sdk.core

import kotlin.math.ceil
import kotlin.math.max
import kotlin.math.min

/** How photos became a network's picture when it was calibrated. It follows photos/fitting.py. */
internal class Fit(
    private val width: Int,
    private val height: Int,
    private val whole: Boolean,
    private val crop: Double,
    private val samples: Int,
    private val padding: Byte
) {
    private val rgb by lazy { ByteArray(width * height * 3) }

    /** Its bytes hold until the next photo is fitted. */
    fun of(photo: Picture): Fitted {
        val across = photo.width.toDouble() / width
        val down = photo.height.toDouble() / height
        val step = if (whole) max(across, down) else crop * min(across, down)
        val origin = Point(photo.width - step * width, photo.height - step * height) / 2.0

        // A pixel whose centre lies outside the photo is padding.
        fun shown(start: Double, count: Int): IntRange {
            val margin = ceil(-start / step - 0.5).toInt().coerceIn(0, (count - 1) / 2)
            return margin until count - margin
        }

        rgb.fill(padding)
        val part = Part(shown(origin.y, height), shown(origin.x, width), samples)
        photo.resample(View(origin, Point(step, 0.0), width), part, rgb)
        return Fitted(rgb, origin, step, Point(photo.width.toDouble(), photo.height.toDouble()))
    }
}

/** The picture's point p shows the photo's point origin + step * p. */
internal class Fitted(val rgb: ByteArray, val origin: Point, val step: Double, val photo: Point) {
    fun inPhoto(x: Float, y: Float) = origin + Point(step * x, step * y)
}
