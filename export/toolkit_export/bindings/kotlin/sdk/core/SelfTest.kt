package sdk.core

import java.security.MessageDigest
import kotlin.time.DurationUnit.MILLISECONDS
import kotlin.time.measureTimedValue
import toolkit.bindings.Engine

/** The phone has no such accelerator. Unlike a refusal, that lets the check pass. */
class AcceleratorAbsent(reason: String) : Exception(reason)

/** Sends a picture's RGB bytes down the path that a photo takes, and gives the model's input. */
internal typealias Route = (ByteArray) -> ByteArray

/**
 * Runs every model's reference cases on each accelerator. [cases] reads a path below the bundle's
 * `verify` folder. The first model's pictures take the [route], so that a fault in reading pixels
 * shows like one in the model.
 */
internal class SelfTest(
    private val platform: Results.Platform,
    private val route: Route? = null,
    private val files: List<PackagedFile> = Packaged.allFiles,
    private val cases: (String) -> ByteArray
) {
    /**
     * [contents] gives the file that [load] opens: the check refuses results from any other. A
     * failure on the CPU is thrown. Any other is recorded, whether in loading or in running.
     */
    fun run(
        contents: (PackagedFile) -> ByteArray,
        load: (PackagedFile, Accelerator) -> Engine
    ): Results {
        val all = files.map { file -> test(file, sha256(contents(file))) { load(file, it) } }
        return all.first().copy(otherModels = all.drop(1))
    }

    private fun test(file: PackagedFile, checksum: String, load: (Accelerator) -> Engine): Results {
        val inputs = file.inputs.map { ReferenceCases(cases(it.cases), it) }
        val runs = mutableListOf<Results.Run>()
        val notRun = mutableMapOf<String, String>()
        val absent = mutableMapOf<String, String>()
        for (accelerator in Accelerator.entries) {
            try {
                val (engine, loading) = measureTimedValue { load(accelerator) }
                val answers = engine.use { answers(file, inputs, it) }
                val ms = answers.map { it.duration.toDouble(MILLISECONDS) }
                val timings = Results.Timings(loading.toDouble(MILLISECONDS), ms[0], ms.drop(1))
                    .takeIf { platform.execution != "emulated" }
                runs += Results.Run(accelerator, answers.drop(1).map { it.value }, timings)
            } catch (error: Exception) {
                if (accelerator == Accelerator.CPU) throw error
                val reasons = if (error is AcceleratorAbsent) absent else notRun
                reasons[accelerator.label] = error.message ?: error.toString()
            }
        }
        val inputsSha256 = inputs.joinToString(",") { sha256(it.npy) }
        return Results(file.modelId, inputsSha256, checksum, platform, runs, notRun, absent)
    }

    /** The first case comes twice: once cold, for the first inference's time. */
    private fun answers(file: PackagedFile, inputs: List<ReferenceCases>, engine: Engine) =
        (listOf(0) + (0 until inputs.minOf { it.count })).map { index ->
            inputs.forEach { it.write(index, engine, route.takeIf { file == files.first() }) }
            measureTimedValue { engine.run(file.integerNames) }
        }
}

private fun sha256(bytes: ByteArray) =
    MessageDigest.getInstance("SHA-256").digest(bytes).joinToString("") { "%02x".format(it) }
