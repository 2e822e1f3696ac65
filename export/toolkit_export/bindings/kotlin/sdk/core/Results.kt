package sdk.core

import toolkit.bindings.Tensors
import toolkit.bindings.packed

/** The self-test's outcome. `toolkit check --results` judges the text of [toJson]. */
data class Results(
    val modelId: String,
    val inputsSha256: String,
    val modelSha256: String,
    val platform: Platform,
    val runs: List<Run>,
    /** The accelerators that refused the model or stopped while running it, and why. */
    val notRun: Map<String, String>,
    /** The accelerators that this phone lacks, and how that is known. */
    val absent: Map<String, String>,
    /** Those of the bundle's other models. */
    val otherModels: List<Results> = emptyList()
) {
    /** [execution] is "device", "native" or "emulated". */
    data class Platform(
        val lane: String,
        val device: String,
        val runtime: String,
        val execution: String
    )

    class Run(
        val accelerator: Accelerator,
        val outputs: List<Tensors>,
        /** Null in an emulator, whose speed says nothing about a phone's. */
        val timings: Timings?
    )

    class Timings(val loadMs: Double, val firstMs: Double, val inferenceMs: List<Double>)

    /** One line for each accelerator. It gives no verdict: only the check has the answers. */
    fun summary(): String {
        val ran = runs.map { run ->
            val median = run.timings?.inferenceMs?.sorted()?.let { it[it.size / 2] }
            val speed = median?.let { "median %.2f ms".format(it) } ?: "not timed"
            "${run.accelerator.label}: ${run.outputs.size} cases, $speed"
        }
        val refused = notRun.map { "${it.key}: not run (${it.value})" }
        val lacking = absent.map { "${it.key}: absent (${it.value})" }
        val others = otherModels.map { "Model ${it.modelId}:\n${it.summary()}" }
        return (ran + refused + lacking + others).joinToString("\n")
    }

    fun toJson(): String =
        json(fields() + mapOf("format" to 2, "other_models" to otherModels.map { it.fields() }))

    private fun fields() = mapOf(
        "model_id" to modelId,
        "inputs_sha256" to inputsSha256,
        "runs" to runs.map { fields(it) },
        "not_run" to notRun,
        "absent" to absent
    )

    private fun fields(run: Run) = mapOf(
        "lane" to platform.lane,
        "device" to platform.device,
        "runtime" to platform.runtime,
        "execution" to platform.execution,
        "accelerator" to run.accelerator.unit,
        "arithmetic" to run.accelerator.arithmetic,
        "threads" to run.accelerator.threads,
        "model_sha256" to modelSha256,
        "outputs" to packed(run.outputs),
        "timings" to run.timings?.let {
            mapOf(
                "load_ms" to it.loadMs,
                "first_ms" to it.firstMs,
                "inference_ms" to it.inferenceMs
            )
        }
    )
}

// Kotlin's standard library has no JSON, and one writer does not justify a dependency in every app.
private fun json(value: Any?): String = when (value) {
    is Map<*, *> -> value.entries.joinToString(",", "{", "}") {
        "${json(it.key)}:${json(it.value)}"
    }

    is List<*> -> value.joinToString(",", "[", "]", transform = ::json)

    is String -> "\"${value.replace(UNSAFE) { "\\u%04x".format(it.value[0].code) }}\""

    else -> value.toString()
}

private val UNSAFE = Regex("""["\\\x00-\x1f]""")
