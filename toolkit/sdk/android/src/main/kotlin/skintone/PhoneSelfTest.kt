package skintone

import android.content.Context
import android.graphics.Bitmap
import android.graphics.Color
import android.os.Build
import skintone.core.Bundled
import skintone.core.Results
import skintone.core.Rules.SIZE
import skintone.core.SelfTest

/** Runs [inputs], the bundle's `verify/inputs.npy`, on each accelerator. Blocks for seconds. */
fun runSelfTest(context: Context, inputs: ByteArray): Results {
    val emulated = Build.HARDWARE in setOf("goldfish", "ranchu", "cutf_cvm", "gce_x86")
    val platform = Results.Platform(
        lane = "android",
        device = "${Build.MANUFACTURER} ${Build.MODEL}, Android ${Build.VERSION.RELEASE}",
        runtime = RUNTIME,
        execution = if (emulated) "emulated" else "device"
    )
    val model = context.assets.open(Bundled.MODEL_FILE).use { it.readBytes() }
    return SelfTest(inputs, platform) { BitmapPicture(bitmapOf(it)) }
        .run(model) { loadEngine(context.assets, it) }
}

private fun bitmapOf(rgb: ByteArray): Bitmap {
    fun level(index: Int) = rgb[index].toInt() and 0xFF
    val colours = IntArray(SIZE * SIZE) {
        Color.rgb(level(it * 3), level(it * 3 + 1), level(it * 3 + 2))
    }
    return Bitmap.createBitmap(colours, SIZE, SIZE, Bitmap.Config.ARGB_8888)
}
