// Uses the Android module as an app does, in the folder that test_android.py prepares.

import android.content.Context
import android.content.res.AssetManager
import android.graphics.Bitmap
import android.graphics.Color
import android.graphics.PointF
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import skintone.SkinTone
import skintone.runSelfTest

private val context = object : Context() {
    override fun getAssets() = AssetManager(File("module/src/main/assets"))
}

private fun desktopModel(model: ByteArray): (FloatArray) -> Map<String, FloatArray> {
    val file = File.createTempFile("model", ".tflite", File(".")).apply { writeBytes(model) }
    val engine = DesktopEngine(file)
    return { input -> engine.apply { write(input) }.run() }
}

private fun colours() = SkinTone(context).use { skinTone ->
    val (width, leftX, leftY, rightX, rightY) = File("photo.txt").readLines().map { it.toFloat() }
    val levels = File("photo.rgb").readBytes().map { it.toUByte().toInt() }
    val pixels = levels.chunked(3) { (red, green, blue) -> Color.rgb(red, green, blue) }
    val height = pixels.size / width.toInt()
    val photo =
        Bitmap.createBitmap(pixels.toIntArray(), width.toInt(), height, Bitmap.Config.ARGB_8888)
    listOf(photo, photo.copy(Bitmap.Config.HARDWARE, false)).map {
        skinTone.estimate(it, PointF(leftX, leftY), PointF(rightX, rightY)).lab
    }
}

fun main(arguments: Array<String>) {
    loadStandIn = ::desktopModel
    val answers = File(arguments.single())
    val lines = colours().joinToString("\n") { "${it.l} ${it.a} ${it.b}" }
    answers.resolve("colours.txt").writeText(lines)
    val results = runSelfTest(context, File("inputs.npy").readBytes())
    answers.resolve("results.json").writeText(results.toJson())
}
