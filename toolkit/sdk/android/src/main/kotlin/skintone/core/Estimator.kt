package skintone.core

import toolkit.bindings.Engine
import toolkit.bindings.SkinToneModel
import toolkit.bindings.Tensors

/** From a picture to a colour or a refusal, on any engines. It follows photos/crop.py. */
internal class Estimator(skinTone: Engine, faceFinder: Engine, skinReference: Lazy<Engine>) {
    private val model = SkinToneModel(skinTone)
    private val finder = Finder(faceFinder)
    private val corrector = Corrector(skinReference)
    private val crop = ByteArray(SkinToneModel.INPUT_SIZE)

    fun estimate(picture: Picture, reference: Reference? = null): Outcome {
        val faces = finder.search(picture)
        val largest = faces.maxByOrNull { it.eyes.distance }
            ?: return if (picture.isGreyscale()) Refusal.NO_COLOUR else Refusal.NO_FACE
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
        val advice = retakeAdvice(picture.align(eyes, crop))
        if (Advice.NO_COLOUR in advice || isGreyscale(crop)) return Refusal.NO_COLOUR
        if (face.covered) return Refusal.CHEEKS_COVERED
        val outputs = model.run(crop).also { it.byName.checkFinite() }
        val plain = Estimate(outputs, advice, eyes, facesFound)
        return if (surface == null) plain else corrector.correct(plain, crop, picture, surface)
    }
}

internal fun Tensors.checkFinite() = check(floats.values.all { it.all(Float::isFinite) }) {
    "The model gave NaN or infinity. Use the CPU, and run the self-test on this phone."
}
