package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.Color
import skintone.core.Packaged
import skintone.core.Results
import skintone.core.Route
import skintone.core.Rules.CROP_EYES
import skintone.core.Rules.SIZE
import skintone.core.align

/**
 * Runs every model's reference cases on each accelerator, and blocks for seconds. [cases] reads a
 * path below the bundle's `verify` folder.
 */
fun runSelfTest(context: Context, cases: (String) -> ByteArray): Results =
    testDevice(context, bitmapRoute(), cases = cases)

/** Tests the skin model alone, on [inputs], the bundle's `verify/inputs.npy`. */
fun runSelfTest(context: Context, inputs: ByteArray): Results =
    testDevice(context, bitmapRoute(), listOf(Packaged.skinTone)) { inputs }

private fun bitmapRoute(): Route {
    val reader = BitmapReader()
    return { rgb ->
        fun level(pixel: Int, channel: Int) = rgb[3 * pixel + channel].toInt() and 0xFF
        val colours = IntArray(SIZE * SIZE) { Color.rgb(level(it, 0), level(it, 1), level(it, 2)) }
        val bitmap = Bitmap.createBitmap(colours, SIZE, SIZE, Bitmap.Config.ARGB_8888)
        reader.read(bitmap).align(CROP_EYES, ByteArray(rgb.size))
    }
}
