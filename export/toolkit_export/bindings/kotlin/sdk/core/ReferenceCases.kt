package sdk.core

import java.nio.ByteBuffer
import java.nio.ByteOrder
import toolkit.bindings.Engine
import toolkit.bindings.InputSlot

/** One input's values, from its `.npy` file in a bundle's `verify` folder. */
internal class ReferenceCases(val npy: ByteArray, private val input: PackagedFile.Input) {
    private val start = npy.indexOf('\n'.code.toByte()) + 1 // the header is one line
    private val length = input.size * input.type.bytes
    private val slot = InputSlot(input.name, input.size)
    val count = (npy.size - start) / length

    init {
        val header = npy.decodeToString(0, start)
        val shape = "($count, ${input.shape.joinToString()})"
        require(count > 0 && listOf(input.type.npy, "False", shape).all { it in header }) {
            "These are not whole reference cases. Use the bundle's verify/${input.cases}."
        }
    }

    fun write(index: Int, engine: Engine, route: Route?) {
        val bytes = npy.copyOfRange(start + index * length, start + (index + 1) * length)
        val stored = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
        val size = input.size
        when (input.type) {
            PackagedFile.Type.IMAGE -> slot.write(route?.invoke(bytes) ?: bytes, engine)
            PackagedFile.Type.FLOAT32 -> slot.write(FloatArray(size) { stored.getFloat() }, engine)
            PackagedFile.Type.INT32 -> slot.write(IntArray(size) { stored.getInt() }, engine)
        }
    }
}
