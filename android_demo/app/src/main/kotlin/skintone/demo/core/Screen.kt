package skintone.demo.core

import skintone.core.Combined
import skintone.core.Estimate
import skintone.core.Outcome
import skintone.core.Refusal
import skintone.core.Results
import skintone.core.Shade
import skintone.core.SkinColour
import skintone.core.rank

/** Everything that the app can show. */
sealed interface Screen {
    data object Start : Screen

    /** [advice] is for the latest frame. The user may take [soFar] before it has settled. */
    data class Camera(
        val advice: List<String> = emptyList(),
        val severalFaces: Boolean = false,
        val soFar: Colour? = null
    ) : Screen

    data object CameraDenied : Screen

    data object Working : Screen

    data class Refused(val reason: Refusal) : Screen

    data class Failed(val reason: String) : Screen

    data class Tested(val results: Results) : Screen

    data class Colour(
        val estimate: SkinColour,
        val shades: List<Shade>,
        val severalFaces: Boolean = false,
        val sliderRequested: Boolean = false,
        val sliderPosition: Double = 0.0,
        val allShadesRequested: Boolean = false
    ) : Screen {
        val showsSlider = sliderRequested || estimate.uncertain || estimate.advice.isNotEmpty()
        val ranking = estimate.rank(shades, sliderPosition)
        val framesDisagree = estimate is Combined && estimate.disagree

        /** The best five, or on request all, from light to deep. */
        val listed = if (allShadesRequested) {
            ranking.matches.sortedWith(compareBy({ -it.shade.lab.l }, { it.index }))
        } else {
            ranking.matches.take(5)
        }
    }
}

/** What to show for a picked photo. */
fun screenFor(photo: Outcome, shades: List<Shade>): Screen = when (photo) {
    is Refusal -> Screen.Refused(photo)
    is Estimate -> Screen.Colour(photo, shades, severalFaces = photo.facesFound > 1)
}
