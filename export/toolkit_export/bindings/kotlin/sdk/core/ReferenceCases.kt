package sdk.core

import java.nio.ByteBuffer
import java.nio.ByteOrder
import toolkit.bindings.Engine
import toolkit.bindings.InputSlot

/** One input's values, from its `.npy` file in a bundle's `verify` folder. */
internal class ReferenceCases(val npy: ByteArray, private val input: PackagedFile.Input) {
    private val start = npy.indexOf('\n'.code.toByte()) + 1 // the header is one line
    private val length = input.size * if (input.isImage) 1 else Float.SIZE_BYTES
    private val slot = InputSlot(input.name, input.size)
    val count = (npy.size - start) / length

    init {
        val header = npy.decodeToString(0, start)
        val type = if (input.isImage) "'|u1'" else "'<f4'"
        val shape = "($count, ${input.shape.joinToString()})"
        require(count > 0 && listOf(type, "False", shape).all { it in header }) {
            "These are not whole reference cases. Use the bundle's verify/${input.cases}."
        }
    }

    fun bytes(index: Int) = npy.copyOfRange(start + index * length, start + (index + 1) * length)

    fun write(index: Int, engine: Engine) {
        if (input.isImage) return slot.write(bytes(index), engine)
        val numbers = ByteBuffer.wrap(bytes(index)).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer()
        slot.write(FloatArray(input.size).also { numbers.get(it) }, engine)
    }
}
