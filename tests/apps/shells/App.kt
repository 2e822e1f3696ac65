// Uses the Android module as an app does, in the folder that test_android.py prepares.

import android.content.Context
import android.content.res.AssetManager
import android.graphics.Bitmap
import android.graphics.PointF
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.StandIn
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import skintone.SkinTone
import skintone.core.Reference
import skintone.core.RefusedException
import skintone.runSelfTest
import toolkit.bindings.android.LiteRtEngine

private val context = object : Context() {
    override fun getAssets() = AssetManager(File("module/src/main/assets"))
}

private fun desktopModel(model: ByteArray): StandIn {
    val file = File.createTempFile("model", ".tflite", File(".")).apply { writeBytes(model) }
    val engine = DesktopEngine(file)
    return { inputs -> engine.apply { inputs.forEach(::write) }.run().floats }
}

/** A model with two inputs, whose outputs are a - b as a float and as an integer. */
private fun differences(): String {
    loadStandIn = {
        { inputs ->
            val difference = inputs.getValue("a")[0] - inputs.getValue("b")[0]
            mapOf("exact" to floatArrayOf(difference), "whole" to intArrayOf(difference.toInt()))
        }
    }
    val model = CompiledModel.create(AssetManager(File(".")), "photo.txt")
    return LiteRtEngine(model, listOf("a", "b"), listOf("exact", "whole")).use { engine ->
        engine.write("b", floatArrayOf(9f))
        engine.write("a", floatArrayOf(1.5f))
        val outputs = engine.run(setOf("whole"))
        "${outputs.floats.mapValues { it.value[0] }} ${outputs.integers.mapValues { it.value[0] }}"
    }
}

private fun colours(skinTone: SkinTone): List<String> {
    val (width, leftX, leftY, rightX, rightY) = File("photo.txt").readLines().map { it.toFloat() }
    val photo = bitmapOf(File("photo.rgb").readBytes(), width.toInt())
    return listOf(photo, photo.copy(Bitmap.Config.HARDWARE, false)).map {
        val lab = skinTone.estimate(it, PointF(leftX, leftY), PointF(rightX, rightY)).lab
        "${lab.l} ${lab.a} ${lab.b}"
    }
}

private fun refusal(skinTone: SkinTone, rightX: Float) = try {
    val (black, beyond) = bitmapOf(ByteArray(30_000), 100) to Reference(90.0, 0.0, 20.0, 20.0)
    skinTone.estimate(black, PointF(3f, 4f), PointF(rightX, 4f), beyond).toString()
} catch (refused: RefusedException) {
    refused.reason.name.lowercase()
}

fun main(arguments: Array<String>) {
    loadStandIn = ::desktopModel
    val answers = File(arguments.single())
    SkinTone(context).use {
        answers.resolve("colours.txt").writeText(colours(it).joinToString("\n"))
        answers.resolve("frames.txt").writeText(frameAnswers(it).joinToString("\n"))
        answers.resolve("refusal.txt").writeText(refusal(it, 6f) + "\n" + refusal(it, 60f))
    }
    val results = runSelfTest(context) { File("verify/$it").readBytes() }
    answers.resolve("results.json").writeText(results.toJson())
    val alone = runSelfTest(context, File("verify/inputs.npy").readBytes())
    answers.resolve("skin-alone.json").writeText(alone.toJson())
    answers.resolve("differences.txt").writeText(differences())
}
