package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.Color
import skintone.core.Results
import skintone.core.Rules.SIZE
import skintone.core.photoRoutes

/** Runs [inputs], the bundle's `verify/inputs.npy`, on each accelerator. Blocks for seconds. */
fun runSelfTest(context: Context, inputs: ByteArray): Results =
    testDevice(context, photoRoutes { BitmapPicture(bitmapOf(it)) }) { inputs }

private fun bitmapOf(rgb: ByteArray): Bitmap {
    fun level(index: Int) = rgb[index].toInt() and 0xFF
    val colours = IntArray(SIZE * SIZE) {
        Color.rgb(level(it * 3), level(it * 3 + 1), level(it * 3 + 2))
    }
    return Bitmap.createBitmap(colours, SIZE, SIZE, Bitmap.Config.ARGB_8888)
}
