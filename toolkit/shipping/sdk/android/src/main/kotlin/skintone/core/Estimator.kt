package skintone.core

import kotlin.math.hypot
import toolkit.bindings.Engine
import toolkit.bindings.SkinToneModel

/** From a picture to an [Estimate], on any engine. Closing it closes the engine. */
class Estimator(engine: Engine) : AutoCloseable by engine {
    private val model = SkinToneModel(engine)

    /** The eyes may come in either order: detectors disagree on whose left is meant. */
    fun estimate(picture: Picture, leftEye: Point, rightEye: Point): Estimate {
        val estimate = unchecked(picture, leftEye, rightEye)
        val outputs = estimate.outputs.byName.floats.values
        check(outputs.all { values -> values.all { it.isFinite() } }) {
            "The model gave NaN or infinity. Use the CPU, and run the self-test on this phone."
        }
        return estimate
    }

    internal fun unchecked(picture: Picture, leftEye: Point, rightEye: Point): Estimate {
        val (left, right) = listOf(leftEye, rightEye).sortedWith(compareBy(Point::x, Point::y))
        val distance = hypot(right.x - left.x, right.y - left.y)
        require(picture.holds(left) && picture.holds(right) && distance >= 2) {
            "The eyes at $left and $right do not fit a ${picture.width}x${picture.height} " +
                "picture. Give two separate points in its pixels."
        }
        val crop = align(picture, left, right)
        return Estimate(model.run(crop), retakeAdvice(crop, distance))
    }

    private fun Picture.holds(point: Point) =
        point.x in 0.0..width.toDouble() && point.y in 0.0..height.toDouble()
}
