package skintone.core

import toolkit.bindings.SkinToneModel.Companion.INPUT_SIZE

/** The pictures of a bundle's `verify/inputs.npy`. */
internal class ReferenceCases(private val npy: ByteArray) {
    private val start = npy.indexOf('\n'.code.toByte()) + 1 // the header is one line
    val count = (npy.size - start) / INPUT_SIZE

    init {
        val header = npy.decodeToString(0, start)
        val shape = "($count, ${Rules.SIZE}, ${Rules.SIZE}, 3)"
        require(count > 0 && listOf("'|u1'", "False", shape).all { it in header }) {
            "These are not whole reference cases. Use the bundle's verify/inputs.npy."
        }
    }

    fun rgb(index: Int) =
        npy.copyOfRange(start + index * INPUT_SIZE, start + (index + 1) * INPUT_SIZE)
}
