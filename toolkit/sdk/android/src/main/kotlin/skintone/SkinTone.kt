package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.PointF
import skintone.core.Accelerator
import skintone.core.Estimate
import skintone.core.Estimator
import skintone.core.Outcome
import skintone.core.Packaged
import skintone.core.PackagedFile
import skintone.core.Point
import skintone.core.Ranking
import skintone.core.Reference
import skintone.core.Refusal
import skintone.core.RefusedException
import skintone.core.Shade
import skintone.core.SkinColour
import skintone.core.YuvFrame
import skintone.core.rank
import toolkit.bindings.Engine

/**
 * Estimates skin colour from a selfie, on the phone.
 *
 * Creating it and [estimate] block, so keep them off the main thread. On the CPU any thread will
 * do; with a GPU, create, use and close it on one thread.
 */
class SkinTone @JvmOverloads constructor(
    context: Context,
    accelerator: Accelerator = Accelerator.CPU
) : AutoCloseable {
    private val assets = context.assets
    private val engines = mutableListOf<Engine>()

    // The other graphs' small runs each wait for the last, which leaves a GPU nothing to gain.
    private val estimator = runCatching {
        Estimator(
            load(Packaged.skinTone, accelerator),
            load(Packaged.faceFinder),
            load(Packaged.photoQuality),
            lazy { load(Packaged.skinReference) }
        )
    }.onFailure { close() }.getOrThrow()
    private val bitmaps = BitmapReader()

    /**
     * The colour of the largest face, or why there is none. Any colour space will do.
     * [rotationDegrees] and [mirrored] are as in [YuvFrame]. A [reference] marks a surface of known
     * colour, by which the answer is corrected.
     */
    @Synchronized
    @JvmOverloads
    fun estimate(
        image: Bitmap,
        rotationDegrees: Int = 0,
        mirrored: Boolean = false,
        reference: Reference? = null
    ): Outcome = estimator.estimate(bitmaps.read(image, rotationDegrees, mirrored), reference)

    /** The same for a camera's frame. */
    @Synchronized
    @JvmOverloads
    fun estimate(frame: YuvFrame, reference: Reference? = null): Outcome =
        estimator.estimate(frame, reference)

    /** As [estimate], for one camera's frames in order. It starts from the last frame's eyes. */
    @Synchronized
    @JvmOverloads
    fun follow(frame: YuvFrame, reference: Reference? = null): Outcome =
        estimator.follow(frame, reference)

    /** The same for a camera that gives bitmaps. */
    @Synchronized
    @JvmOverloads
    fun follow(
        frame: Bitmap,
        rotationDegrees: Int = 0,
        mirrored: Boolean = false,
        reference: Reference? = null
    ): Outcome = estimator.follow(bitmaps.read(frame, rotationDegrees, mirrored), reference)

    /** With eyes from your own detector, in an upright [image]. Throws [RefusedException]. */
    @Synchronized
    @JvmOverloads
    fun estimate(
        image: Bitmap,
        leftEye: PointF,
        rightEye: PointF,
        reference: Reference? = null
    ): Estimate {
        val picture = bitmaps.read(image)
        val outcome = estimator.estimate(picture, point(leftEye), point(rightEye), reference)
        return when (outcome) {
            is Estimate -> outcome
            is Refusal -> throw RefusedException(outcome)
        }
    }

    /** Orders any catalogue around the colour at [sliderPosition], from -1 to 1. Runs no model. */
    @JvmOverloads
    fun rank(result: SkinColour, shades: List<Shade>, sliderPosition: Double = 0.0): Ranking =
        result.rank(shades, sliderPosition)

    @Synchronized
    override fun close() {
        while (engines.isNotEmpty()) engines.removeAt(0).close()
    }

    private fun load(file: PackagedFile, accelerator: Accelerator = Accelerator.CPU): Engine =
        loadEngine(assets, file, accelerator).also(engines::add)
}

private fun point(given: PointF) = Point(given.x.toDouble(), given.y.toDouble())
