package sdk.core

/** Where the model runs, and in which arithmetic. */
enum class Accelerator(val unit: String, val arithmetic: String, val threads: Int? = null) {
    CPU("cpu", "float32", threads = 1),
    GPU_FLOAT32("gpu", "float32"),
    GPU_FLOAT16("gpu", "float16");

    val label = "$unit $arithmetic"
}
