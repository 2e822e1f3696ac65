package toolkit.bindings

import java.nio.ByteBuffer
import java.nio.ByteOrder
import kotlin.io.encoding.Base64

/** One run's outputs by name. Arrays are flat, row by row. */
class Tensors(
    val floats: Map<String, FloatArray>,
    val integers: Map<String, IntArray> = emptyMap()
) {
    internal fun floats(name: String, size: Int) =
        (floats[name] ?: FloatArray(0)).also { checkSize(name, it.size, size) }

    internal fun integers(name: String, size: Int) =
        (integers[name] ?: IntArray(0)).also { checkSize(name, it.size, size) }

    private fun checkSize(name: String, count: Int, size: Int) = check(count == size) {
        "The model gave $count values of $name, and its contract has $size. " +
            "Take the model and this code from one bundle."
    }
}

/** The outputs of all cases by name, as a results file holds them. */
internal fun packed(cases: List<Tensors>): Map<String, Map<String, Any>> {
    fun entry(dtype: String, size: Int, width: Int, fill: (ByteBuffer) -> Unit): Map<String, Any> {
        val bytes = ByteBuffer.allocate(cases.size * size * width).order(ByteOrder.LITTLE_ENDIAN)
        val data = Base64.encode(bytes.also(fill).array())
        return mapOf("dtype" to dtype, "shape" to listOf(cases.size, size), "data" to data)
    }

    val floats = cases.first().floats.mapValues { (name, first) ->
        entry("float32", first.size, 4) { bytes ->
            for (case in cases) case.floats.getValue(name).forEach { bytes.putFloat(it) }
        }
    }
    return floats + cases.first().integers.mapValues { (name, first) ->
        val rows = cases.map { it.integers.getValue(name) }
        val small = rows.all { row -> row.all { it in 0..255 } }
        entry(if (small) "uint8" else "int32", first.size, if (small) 1 else 4) { bytes ->
            for (row in rows) {
                row.forEach { if (small) bytes.put(it.toByte()) else bytes.putInt(it) }
            }
        }
    }
}
