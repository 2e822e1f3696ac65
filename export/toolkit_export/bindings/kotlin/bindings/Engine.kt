package toolkit.bindings

/** A loaded model file. Not safe to share between threads. */
interface Engine : AutoCloseable {
    fun write(name: String, values: FloatArray)

    /** Only a model with an int32 input needs this. */
    fun write(name: String, values: IntArray): Unit =
        throw UnsupportedOperationException("This engine cannot write the whole numbers of $name.")

    /** Runs the last inputs and waits for the outputs. Those named in [integers] are int32. */
    fun run(integers: Set<String> = emptySet()): Tensors
}

/** One input of a contract. It refuses values of another size. */
internal class InputSlot(private val name: String, private val size: Int) {
    private val levels by lazy { FloatArray(size) }

    fun write(values: FloatArray, engine: Engine) {
        requireSize(values.size)
        engine.write(name, values)
    }

    fun write(values: IntArray, engine: Engine) {
        requireSize(values.size)
        engine.write(name, values)
    }

    fun write(rgb: ByteArray, engine: Engine) {
        requireSize(rgb.size)
        val buffer = levels
        for (i in rgb.indices) buffer[i] = (rgb[i].toInt() and 0xFF).toFloat()
        engine.write(name, buffer)
    }

    private fun requireSize(count: Int) =
        require(count == size) { "Got $count values of $name; give $size." }
}
