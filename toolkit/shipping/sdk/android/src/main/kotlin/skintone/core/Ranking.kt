package skintone.core

import kotlin.math.PI
import kotlin.math.ln
import kotlin.math.max
import kotlin.math.sqrt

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
fun Estimate.rank(shades: List<Shade>, sliderPosition: Double = 0.0): Ranking {
    val centre = labAt(sliderPosition)
    val gaussian = Gaussian(outputs.covariance)
    val matches = shades.mapIndexed { index, shade ->
        val l = shade.lab.l - centre.l
        val a = shade.lab.a - centre.a
        val b = shade.lab.b - centre.b
        val squared = gaussian.squaredDistance(l, a, b)
        val deltaE = sqrt(l * l + a * a + b * b)
        val plausible = squared <= Rules.PLAUSIBLE && deltaE <= Rules.NEVER_CLOSE
        val close = plausible || deltaE <= Rules.ALWAYS_CLOSE
        Match(shade, index, gaussian.logPeak - squared / 2, deltaE, close)
    }
    return Ranking(centre, matches.sortedByDescending { it.score })
}

/** A covariance as its lower Cholesky factor. */
private class Gaussian(covariance: FloatArray) {
    private val ll = pivot(covariance[0].toDouble())
    private val al = covariance[3] / ll
    private val aa = pivot(covariance[4] - al * al)
    private val bl = covariance[6] / ll
    private val ba = (covariance[7] - bl * al) / aa
    private val bb = pivot(covariance[8] - bl * bl - ba * ba)
    val logPeak = -ln(ll * aa * bb) - 1.5 * ln(2 * PI)

    fun squaredDistance(l: Double, a: Double, b: Double): Double {
        val x = l / ll
        val y = (a - al * x) / aa
        val z = (b - bl * x - ba * y) / bb
        return x * x + y * y + z * z
    }

    // Only a long, thin covariance that was rounded to half precision meets the floor.
    private fun pivot(variance: Double) = sqrt(max(variance, Rules.SIGMA_FLOOR * Rules.SIGMA_FLOOR))
}
