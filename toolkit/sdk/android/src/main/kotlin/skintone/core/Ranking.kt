package skintone.core

import kotlin.math.PI
import kotlin.math.abs
import kotlin.math.atan2
import kotlin.math.ln

/** [columns] are the catalogue's others, such as `sku`, by their headings. */
data class Shade @JvmOverloads constructor(
    val name: String,
    val lab: Lab,
    val columns: Map<String, String> = emptyMap()
) {
    init {
        require((lab.l + lab.a + lab.b).isFinite()) { "The shade $name has no colour: $lab." }
    }
}

data class Match(
    val shade: Shade,
    /** In the catalogue. */
    val index: Int,
    /** Log density around the slider's colour. */
    val score: Double,
    /** To the slider's colour. */
    val deltaE: Double,
    val close: Boolean
)

/** [matches] for the slider's colour [lab], nearest first; ties keep the catalogue's order. */
data class Ranking(val lab: Lab, val matches: List<Match>) {
    val nothingClose = matches.none { it.close }

    /** The nearest shade that is as deep as the best match, and yellower. */
    val warmer = neighbour(1)

    /** The same, but pinker. */
    val cooler = neighbour(-1)

    private fun neighbour(side: Int) = matches.firstOrNull {
        val (best, other) = matches[0].shade.lab to it.shade.lab
        val asDeep = abs(other.l - best.l) <= Rules.SAME_DEPTH
        asDeep && side * (other.hue - best.hue) >= Rules.OTHER_HUE
    }
}

private val Lab.hue get() = Math.toDegrees(atan2(b, a))

/** Orders [shades] by their distance from the colour at [sliderPosition], from -1 to 1. */
fun SkinColour.rank(shades: List<Shade>, sliderPosition: Double = 0.0): Ranking {
    val centre = labAt(sliderPosition)
    val lower = cholesky(covariance)
    val whitening = lower.inverse
    val logPeak = -ln(lower.determinant) - 1.5 * ln(2 * PI)
    val matches = shades.mapIndexed { index, shade ->
        val offset = shade.lab - centre
        val squared = (whitening * offset).let { it dot it }
        val plausible = squared <= Rules.PLAUSIBLE && offset.length <= Rules.NEVER_CLOSE
        val close = plausible || offset.length <= Rules.ALWAYS_CLOSE
        Match(shade, index, logPeak - squared / 2, offset.length, close)
    }
    return Ranking(centre, matches.sortedBy { it.deltaE })
}
