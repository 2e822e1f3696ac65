package skintone.core

import kotlin.math.hypot
import kotlin.math.min
import skintone.core.Rules.MAX_FAULT
import skintone.core.Rules.MAX_REFERENCE_CHROMA
import skintone.core.Rules.MIN_REFERENCE_LIGHTNESS
import skintone.core.Rules.PATCH_SIDE
import toolkit.bindings.Engine
import toolkit.bindings.SkinReferenceModel

/**
 * A rectangle in the upright picture's pixels, from its top left, and the colour of the surface
 * that fills it. By default that is white office paper.
 */
data class Reference @JvmOverloads constructor(
    val x: Double,
    val y: Double,
    val width: Double,
    val height: Double,
    val lab: Lab = Rules.PAPER_LAB
) {
    init {
        require((x + y + width + height).isFinite() && min(width, height) > 0) {
            "The reference is $x, $y, $width, $height. Give a width and a height above 0, and " +
                "only finite numbers."
        }
        val isPale = hypot(lab.a, lab.b) <= MAX_REFERENCE_CHROMA
        require(lab.l in MIN_REFERENCE_LIGHTNESS..100.0 && isPale) {
            "The reference's colour is $lab. Use a surface with L* from " +
                "$MIN_REFERENCE_LIGHTNESS to 100 and chroma up to $MAX_REFERENCE_CHROMA."
        }
    }
}

/** Corrects an estimate by a known surface, around its graph. It follows photos/reference.py. */
internal class Corrector(engine: Lazy<Engine>) {
    private val model by lazy { SkinReferenceModel(engine.value) }

    /** [crop] is what the skin model saw. */
    fun correct(prior: Estimate, crop: ByteArray, picture: Picture, by: Reference): Outcome {
        by.misplacement(picture, prior.eyes)?.let { return it }
        val outputs = model.run(
            image = crop,
            patch = by.patch(picture),
            priorLab = prior.outputs.lab,
            priorCovariance = prior.outputs.covariance,
            referenceLab = by.lab.run { floatArrayOf(l.toFloat(), a.toFloat(), b.toFloat()) }
        )
        outputs.byName.checkFinite()
        val spread = matrixOf(outputs.covariance.map { it.toDouble() })
        return when {
            outputs.clipped > MAX_FAULT -> Refusal.REFERENCE_CLIPPED
            outputs.tooDark > MAX_FAULT -> Refusal.REFERENCE_TOO_DARK
            outputs.uneven > MAX_FAULT -> Refusal.REFERENCE_UNEVEN
            outputs.mismatched > MAX_FAULT -> Refusal.REFERENCE_MISMATCHED
            else -> prior.corrected(by, outputs.lab.triples(::Lab).single(), spread)
        }
    }
}

private fun Reference.misplacement(picture: Picture, eyes: Eyes): Refusal? {
    val end = Point(x + width, y + height)
    val face = eyes.middle + (eyes.right - eyes.left) * Point(0.0, Rules.FACE_DROP)
    val nearest = Point(face.x.coerceIn(x, end.x), face.y.coerceIn(y, end.y))
    return when {
        Point(x, y) !in picture || end !in picture -> Refusal.REFERENCE_OUTSIDE
        min(width, height) < Rules.MIN_REFERENCE_SIDE -> Refusal.REFERENCE_TOO_SMALL
        (nearest - face).length < Rules.FACE_RADIUS * eyes.distance -> Refusal.REFERENCE_ON_FACE
        else -> null
    }
}

/** The largest squares that the rectangle holds, from its start to its end, one below the other. */
private fun Reference.patch(picture: Picture): ByteArray {
    val side = min(width, height)
    val whole = Part(0 until PATCH_SIDE, 0 until PATCH_SIDE, Rules.PATCH_SAMPLES)
    return List(Rules.PATCH_SQUARES) { index ->
        val share = index / (Rules.PATCH_SQUARES - 1.0)
        val corner = Point(x + share * (width - side), y + share * (height - side))
        val view = View(corner, Point(side / PATCH_SIDE, 0.0), PATCH_SIDE)
        ByteArray(PATCH_SIDE * PATCH_SIDE * 3).also { picture.resample(view, whole, it) }
    }.reduce(ByteArray::plus)
}
