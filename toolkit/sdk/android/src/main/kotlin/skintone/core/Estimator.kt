package skintone.core

import toolkit.bindings.Engine
import toolkit.bindings.PhotoQualityModel
import toolkit.bindings.SkinToneModel

/** From a picture to a colour or a refusal, on any engines. It follows photos/crop.py. */
internal class Estimator(
    skinTone: Engine,
    faceFinder: Engine,
    photoQuality: Engine,
    skinReference: Lazy<Engine>
) {
    private val model = SkinToneModel(skinTone)
    private val finder = Finder(faceFinder)
    private val quality = PhotoQualityModel(photoQuality)
    private val corrector = Corrector(skinReference)
    private val track = Track()
    private val crop = ByteArray(SkinToneModel.INPUT_SIZE)

    fun estimate(picture: Picture, reference: Reference? = null): Outcome =
        judge(picture, finder.search(picture)).corrected(picture, reference)

    fun follow(picture: Picture, reference: Reference? = null): Outcome = track.next { near ->
        val faces = near?.let { listOfNotNull(finder.examine(picture, it)) }
        judge(picture, faces ?: finder.search(picture), Rules.LIVE_SAMPLES)
    }.corrected(picture, reference)

    /** The eyes may come in either order: detectors disagree on whose left is meant. */
    fun estimate(
        picture: Picture,
        leftEye: Point,
        rightEye: Point,
        reference: Reference? = null
    ): Outcome {
        val (left, right) = listOf(leftEye, rightEye).sortedWith(compareBy(Point::x, Point::y))
        return judge(picture, listOf(Face(Eyes(left, right)))).corrected(picture, reference)
    }

    private fun judge(picture: Picture, faces: List<Face>, most: Int = Rules.MAX_SAMPLES): Outcome {
        val face = faces.maxByOrNull { it.eyes.distance } ?: return Refusal.NO_FACE
        val eyes = face.eyes
        if (eyes.left !in picture || eyes.right !in picture) return Refusal.EYE_OUTSIDE
        if (eyes.distance < Rules.MIN_EYE_DISTANCE) return Refusal.TOO_SMALL
        if (face.covered) return Refusal.CHEEKS_COVERED
        val flaws = quality.run(picture.align(eyes, crop, most)).also { it.byName.checkFinite() }
        if (flaws.noColour > Rules.MAX_FLAW) return Refusal.NO_COLOUR
        val outputs = model.run(crop).also { it.byName.checkFinite() }
        val advice = Advice.entries.filter {
            flaws.byName.floats(it.name.lowercase(), 1)[0] > Rules.MAX_FLAW
        }
        return Estimate(outputs, advice, eyes, faces.size)
    }

    /** For the face that was judged last, which [crop] still holds. */
    private fun Outcome.corrected(picture: Picture, by: Reference?) =
        if (this is Estimate && by != null) corrector.correct(this, crop, picture, by) else this
}
