// Uses the Android module of a network that is not about skin, in its bundle's folder.

import android.content.Context
import android.content.res.AssetManager
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import toolkit.tintsdk.TintSDK

private fun means(levels: FloatArray) = FloatArray(3) { channel ->
    levels.slice(channel until levels.size step 3).average().toFloat() / 255
}

private fun answers(inputs: Map<String, FloatArray>): Map<String, Any> {
    val ids = inputs["ids"] ?: return mapOf("scores" to means(inputs.getValue("image")))
    return mapOf("half" to FloatArray(ids.size) { ids[it] / 2 })
}

fun main() {
    loadStandIn = { ::answers }
    val context = object : Context() {
        override fun getAssets() = AssetManager(File("app/android/src/main/assets"))
    }
    val green = ByteArray(72) { if (it % 3 == 1) -1 else 0 }
    val scores = TintSDK.load(context).use { it.run(green).scores }
    File("label.txt").writeText(TintSDK.labels[scores.indices.maxBy(scores::get)])
    val results = TintSDK.selfTest(context) { File("verify/$it").readBytes() }
    File("results.json").writeText(results.toJson())
}
