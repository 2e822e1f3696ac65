package sdk.core

/** A model file among this module's assets, and the tensors that it takes and gives. */
internal data class PackagedFile(
    val name: String,
    val modelId: String,
    val inputs: List<Input>,
    val outputNames: List<String>,
    val integerNames: Set<String>
) {
    /** [npy] is how an `.npy` file names it, and [bytes] is the size of one value there. */
    enum class Type(val npy: String, val bytes: Int) {
        IMAGE("'|u1'", 1),
        FLOAT32("'<f4'", 4),
        INT32("'<i4'", 4)
    }

    /** [cases] is the path of its reference cases below the bundle's `verify` folder. */
    class Input(val name: String, val shape: List<Int>, val type: Type, val cases: String) {
        val size = shape.reduce(Int::times)
    }
}
