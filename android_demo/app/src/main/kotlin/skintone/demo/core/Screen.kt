package skintone.demo.core

import kotlin.math.hypot
import skintone.core.Advice
import skintone.core.Estimate
import skintone.core.Point
import skintone.core.Results
import skintone.core.Shade
import skintone.core.rank

data class Eyes(val left: Point, val right: Point) {
    val distance = hypot(right.x - left.x, right.y - left.y)
}

/** Everything that the app can show. */
sealed interface Screen {
    data object Start : Screen

    data object Camera : Screen

    data object CameraDenied : Screen

    data object Working : Screen

    data object NoFace : Screen

    data class Retake(val advice: List<Advice>) : Screen

    data class Failed(val reason: String) : Screen

    data class Tested(val results: Results) : Screen

    data class Colour(
        val estimate: Estimate,
        val shades: List<Shade>,
        val severalFaces: Boolean,
        val sliderRequested: Boolean = false,
        val sliderPosition: Double = 0.0
    ) : Screen {
        val showsSlider = sliderRequested || estimate.uncertain || estimate.advice.isNotEmpty()
        val ranking = estimate.rank(shades, sliderPosition)
        val bestMatches = ranking.matches.take(5)
    }
}

/** What to show for a photo in which the detector found [faces]. The largest one counts. */
fun screenFor(faces: List<Eyes>, shades: List<Shade>, estimate: (Eyes) -> Estimate): Screen {
    val result = estimate(faces.maxByOrNull { it.distance } ?: return Screen.NoFace)
    // No slider can mend these two, so they get no colour at all.
    if (Advice.NO_COLOUR in result.advice || Advice.TOO_SMALL in result.advice) {
        return Screen.Retake(result.advice)
    }
    return Screen.Colour(result, shades, severalFaces = faces.size > 1)
}
