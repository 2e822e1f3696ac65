package skintone

import android.app.ActivityManager
import android.content.Context
import android.graphics.Bitmap
import android.graphics.Color
import android.os.Build
import skintone.core.Accelerator
import skintone.core.AcceleratorAbsent
import skintone.core.Bundled
import skintone.core.Results
import skintone.core.Rules.SIZE
import skintone.core.SelfTest

private const val OPENGL_ES_3_1 = 0x30001 // the first with compute shaders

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
    val test = SelfTest(inputs, platform) { BitmapPicture(bitmapOf(it)) }
    return test.run(model) { accelerator ->
        try {
            loadEngine(context.assets, accelerator)
        } catch (error: Exception) {
            val lack = if (accelerator == Accelerator.CPU) null else whyNoGpu(context, emulated)
            throw lack?.let(::AcceleratorAbsent) ?: error
        }
    }
}

// LiteRT's own list of accelerators tells only which libraries the app holds.
private fun whyNoGpu(context: Context, emulated: Boolean): String? {
    val device = context.getSystemService(ActivityManager::class.java).deviceConfigurationInfo
    return when {
        emulated -> "An emulator has no phone's GPU."
        device.reqGlEsVersion < OPENGL_ES_3_1 -> "Its GPU lacks OpenGL ES 3.1."
        else -> null
    }
}

private fun bitmapOf(rgb: ByteArray): Bitmap {
    fun level(index: Int) = rgb[index].toInt() and 0xFF
    val colours = IntArray(SIZE * SIZE) {
        Color.rgb(level(it * 3), level(it * 3 + 1), level(it * 3 + 2))
    }
    return Bitmap.createBitmap(colours, SIZE, SIZE, Bitmap.Config.ARGB_8888)
}
