package skintone.core

import kotlin.math.PI
import kotlin.math.ln

data class Shade(val name: String, val lab: Lab) {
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

/** [matches] for the slider's colour [lab], likeliest first; ties keep the catalogue's order. */
data class Ranking(val lab: Lab, val matches: List<Match>) {
    val nothingClose = matches.none { it.close }
}

/** Orders [shades] by likelihood around the colour at [sliderPosition], from -1 to 1. */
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
    return Ranking(centre, matches.sortedByDescending { it.score })
}
