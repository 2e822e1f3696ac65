package toolkit.bindings

/** A loaded model file. Not safe to share between threads. */
interface Engine : AutoCloseable {
    fun write(input: FloatArray)

    /** Runs the last input and waits for the outputs: by name, flat, row by row. */
    fun run(): Map<String, FloatArray>
}

internal fun Map<String, FloatArray>.tensor(name: String, size: Int): FloatArray {
    val values = this[name]
    check(values != null && values.size == size) {
        "The model gave ${values?.size ?: 0} values of $name, and its contract has $size. " +
            "Take the model and this code from one bundle."
    }
    return values
}
