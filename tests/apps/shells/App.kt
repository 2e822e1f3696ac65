// Uses the Android module as an app does, in the folder that test_android.py prepares.

import android.content.Context
import android.content.res.AssetManager
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import java.nio.ByteBuffer
import org.tensorflow.lite.Interpreter
import skintone.SkinTone
import skintone.runSelfTest
import toolkit.bindings.android.LiteRtEngine

private val context = object : Context() {
    override fun getAssets() = AssetManager(File("module/src/main/assets"))
}

/** A model with two inputs, whose outputs are a - b as a float and as an integer. */
private fun differences(): String {
    loadStandIn = {
        { inputs ->
            val difference = inputs.getValue("a")[0] - inputs.getValue("b")[0]
            mapOf("exact" to floatArrayOf(difference), "whole" to intArrayOf(difference.toInt()))
        }
    }
    val model = Interpreter(ByteBuffer.allocateDirect(0))
    return LiteRtEngine(model, listOf("a", "b"), listOf("exact", "whole")).use { engine ->
        engine.write("b", floatArrayOf(9f))
        engine.write("a", floatArrayOf(1.5f))
        val outputs = engine.run(setOf("whole"))
        "${outputs.floats.mapValues { it.value[0] }} ${outputs.integers.mapValues { it.value[0] }}"
    }
}

fun main(arguments: Array<String>) {
    loadStandIn = { model ->
        val file = File.createTempFile("model", ".tflite", File(".")).apply { writeBytes(model) }
        desktopModel(file.path)
    }
    val answers = File(arguments.single())
    val frames = SkinTone(context).use(::frameAnswers)
    answers.resolve("frames.txt").writeText(frames.joinToString("\n"))
    val results = runSelfTest(context) { File("verify/$it").readBytes() }
    answers.resolve("results.json").writeText(results.toJson())
    val alone = runSelfTest(context, File("verify/inputs.npy").readBytes())
    answers.resolve("skin-alone.json").writeText(alone.toJson())
    answers.resolve("differences.txt").writeText(differences())
}
