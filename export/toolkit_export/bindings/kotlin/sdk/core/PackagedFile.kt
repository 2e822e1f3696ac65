package sdk.core

/** A model file among this module's assets, and the tensors that it takes and gives. */
internal data class PackagedFile(
    val name: String,
    val modelId: String,
    val inputs: List<Input>,
    val outputNames: List<String>,
    val integerNames: Set<String>
) {
    /** [cases] is the path of its reference cases below the bundle's `verify` folder. */
    class Input(val name: String, val shape: List<Int>, val isImage: Boolean, val cases: String) {
        val size = shape.reduce(Int::times)
    }
}
