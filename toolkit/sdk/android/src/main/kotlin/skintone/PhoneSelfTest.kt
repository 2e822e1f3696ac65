package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.Color
import skintone.core.Packaged
import skintone.core.Results
import skintone.core.Route
import skintone.core.Rules.SIZE
import skintone.core.level
import skintone.core.photoRoutes

/**
 * Runs every model's reference cases on each accelerator, and blocks for seconds. [cases] reads a
 * path below the bundle's `verify` folder.
 */
fun runSelfTest(context: Context, cases: (String) -> ByteArray): Results =
    testDevice(context, bitmapRoutes(), cases = cases)

/** Tests the skin model alone, on [inputs], the bundle's `verify/inputs.npy`. */
fun runSelfTest(context: Context, inputs: ByteArray): Results =
    testDevice(context, bitmapRoutes(), listOf(Packaged.skinTone)) { inputs }

private fun bitmapRoutes(): Map<String, Route> {
    val reader = BitmapReader()
    return photoRoutes { rgb ->
        val colours = IntArray(SIZE * SIZE) {
            Color.rgb(rgb.level(it * 3), rgb.level(it * 3 + 1), rgb.level(it * 3 + 2))
        }
        reader.read(Bitmap.createBitmap(colours, SIZE, SIZE, Bitmap.Config.ARGB_8888))
    }
}
