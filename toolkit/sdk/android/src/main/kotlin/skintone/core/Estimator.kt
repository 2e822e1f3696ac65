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
    private val crop = ByteArray(SkinToneModel.INPUT_SIZE)

    fun estimate(picture: Picture, reference: Reference? = null): Outcome {
        val faces = finder.search(picture)
        val largest = faces.maxByOrNull { it.eyes.distance } ?: return Refusal.NO_FACE
        return judge(picture, largest, faces.size, reference)
    }

    /** The eyes may come in either order: detectors disagree on whose left is meant. */
    fun estimate(
        picture: Picture,
        leftEye: Point,
        rightEye: Point,
        reference: Reference? = null
    ): Outcome {
        val (left, right) = listOf(leftEye, rightEye).sortedWith(compareBy(Point::x, Point::y))
        return judge(picture, Face(Eyes(left, right)), facesFound = 1, reference)
    }

    private fun judge(picture: Picture, face: Face, facesFound: Int, surface: Reference?): Outcome {
        val eyes = face.eyes
        if (eyes.left !in picture || eyes.right !in picture) return Refusal.EYE_OUTSIDE
        if (eyes.distance < Rules.MIN_EYE_DISTANCE) return Refusal.TOO_SMALL
        if (face.covered) return Refusal.CHEEKS_COVERED
        val flaws = quality.run(picture.align(eyes, crop)).also { it.byName.checkFinite() }
        if (flaws.noColour > Rules.MAX_FLAW) return Refusal.NO_COLOUR
        val outputs = model.run(crop).also { it.byName.checkFinite() }
        val advice = Advice.entries.filter {
            flaws.byName.floats(it.name.lowercase(), 1)[0] > Rules.MAX_FLAW
        }
        val plain = Estimate(outputs, advice, eyes, facesFound)
        return if (surface == null) plain else corrector.correct(plain, crop, picture, surface)
    }
}
