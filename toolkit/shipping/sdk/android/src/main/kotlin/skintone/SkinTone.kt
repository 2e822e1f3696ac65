package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.PointF
import skintone.core.Accelerator
import skintone.core.Estimate
import skintone.core.Estimator
import skintone.core.Packaged
import skintone.core.Point
import skintone.core.Ranking
import skintone.core.Shade
import skintone.core.rank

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
    private val estimator = Estimator(loadEngine(context.assets, Packaged.skinTone, accelerator))

    /** [image] must be upright; any colour space will do. The eyes are in its pixels. */
    @Synchronized
    fun estimate(image: Bitmap, leftEye: PointF, rightEye: PointF): Estimate =
        estimator.estimate(BitmapPicture(image), leftEye.toPoint(), rightEye.toPoint())

    /** Orders any catalogue around the colour at [sliderPosition], from -1 to 1. Runs no model. */
    @JvmOverloads
    fun rank(result: Estimate, shades: List<Shade>, sliderPosition: Double = 0.0): Ranking =
        result.rank(shades, sliderPosition)

    @Synchronized
    override fun close() = estimator.close()
}

private fun PointF.toPoint() = Point(x.toDouble(), y.toDouble())
