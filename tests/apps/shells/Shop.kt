// Uses the Android module of a project that holds the skin model and two networks.

import android.content.Context
import android.content.res.AssetManager
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import toolkit.shopsdk.HalvingSDK
import toolkit.shopsdk.SkinTone
import toolkit.shopsdk.TintSDK
import toolkit.shopsdk.core.Bundled

fun skinTone(context: Context) = SkinTone(context)

private fun answers(inputs: Map<String, FloatArray>): Map<String, Any> {
    val ids = inputs["ids"] ?: return mapOf("scores" to inputs.getValue("image").copyOf(3))
    return mapOf("half" to FloatArray(ids.size) { ids[it] / 2 })
}

fun main() {
    loadStandIn = { ::answers }
    val context = object : Context() {
        override fun getAssets() = AssetManager(File("app/android/src/main/assets"))
    }
    val half = HalvingSDK.load(context).use { it.run(intArrayOf(3, 8)).half }
    val scores = TintSDK.load(context).use { it.run(ByteArray(72) { 7 }).scores }
    val columns = Bundled.shades[2].columns
    val parts = listOf(half[0], scores[0], columns["sku"], columns["a \"\$note"])
    File("kotlin.txt").writeText(parts.joinToString(" "))
}
