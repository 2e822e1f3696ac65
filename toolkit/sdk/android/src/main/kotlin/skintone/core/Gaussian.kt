package skintone.core

import kotlin.math.abs
import kotlin.math.ln
import kotlin.math.max
import kotlin.math.sqrt

/** What the model would give for this mean and covariance. */
internal class Gaussian(override val lab: Lab, spread: Matrix, override val advice: List<Advice>) :
    SkinColour {
    override val srgb = lab.toSrgb()
    override val covariance = spread.values
    override val axis = spread.longestAxis()
    override val barLab = colourBar(lab, axis, sqrt(axis dot spread * axis), Rules.FIXED_BAR)
    override val bar = barLab.map { it.toSrgb() }
    val logDet = ln(spread.determinant)
    override val uncertain = logDet > Rules.THRESHOLD + Rules.THRESHOLD_OFFSETS.at(lab.l)
}

/** With a [length], a straight bar. The toolkit's domain/bar.py explains the method. */
internal fun colourBar(lab: Lab, axis: Lab, sigma: Double, length: Double?): List<Lab> {
    val shortest = (length ?: Rules.BAR_LENGTH) / 2
    fun half(direction: Lab, sigmas: Double): Lab {
        val least = direction * shortest
        if (length != null) return least
        val most = direction * max(sigmas * sigma, shortest)
        return least + withinSkin(lab + most) - withinSkin(lab + least)
    }
    val darker = half(axis * -1.0, Rules.DARKER_SIGMAS.at(lab.l))
    val lighter = half(axis, Rules.BAR_SIGMAS)
    return List(Rules.BAR_STEPS) { step ->
        val position = 2.0 * step / (Rules.BAR_STEPS - 1) - 1
        lab + (if (position < 0) darker else lighter) * abs(position)
    }
}

private fun withinSkin(lab: Lab) = Lab(
    lab.l.coerceIn(Rules.SKIN_LEAST_A.first().x, Rules.SKIN_LEAST_A.last().x),
    lab.a.coerceIn(Rules.SKIN_LEAST_A.at(lab.l), Rules.SKIN_MOST_A.at(lab.l)),
    lab.b.coerceIn(Rules.SKIN_LEAST_B.at(lab.l), Rules.SKIN_MOST_B.at(lab.l))
)

/** Straight lines between the points, and level beyond the ends. */
private fun List<Point>.at(x: Double): Double {
    val below = lastOrNull { it.x <= x } ?: return first().y
    val above = firstOrNull { it.x > x } ?: return below.y
    return below.y + (above.y - below.y) * (x - below.x) / (above.x - below.x)
}
