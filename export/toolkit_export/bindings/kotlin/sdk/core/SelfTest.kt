package sdk.core

import java.security.MessageDigest
import kotlin.time.DurationUnit.MILLISECONDS
import kotlin.time.TimedValue
import kotlin.time.measureTimedValue
import toolkit.bindings.Engine
import toolkit.bindings.Tensors

/** The phone has no such accelerator. Unlike a refusal, that lets the check pass. */
class AcceleratorAbsent(reason: String) : Exception(reason)

/** Gives, for an engine, the function that runs one picture's RGB bytes as the app would. */
internal typealias Route = (Engine) -> (ByteArray) -> Tensors

/**
 * Runs every model's reference cases on each accelerator. [cases] reads a path below the bundle's
 * `verify` folder. A file that [routes] names gets its cases that way, so that a fault in reading
 * pixels shows like one in the model.
 */
internal class SelfTest(
    private val platform: Results.Platform,
    private val routes: Map<String, Route> = emptyMap(),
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
                val engine = TimedEngine(measureTimedValue { load(accelerator) })
                val outputs = engine.use { outputs(file, inputs, it) }
                val timings = engine.timings.takeIf { platform.execution != "emulated" }
                runs += Results.Run(accelerator, outputs, timings)
            } catch (error: Exception) {
                if (accelerator == Accelerator.CPU) throw error
                val reasons = if (error is AcceleratorAbsent) absent else notRun
                reasons[accelerator.label] = error.message ?: error.toString()
            }
        }
        val inputsSha256 = inputs.joinToString(",") { sha256(it.npy) }
        return Results(file.modelId, inputsSha256, checksum, platform, runs, notRun, absent)
    }

    private fun outputs(
        file: PackagedFile,
        inputs: List<ReferenceCases>,
        engine: Engine
    ): List<Tensors> {
        val route = routes[file.name]?.invoke(engine)
        fun answer(index: Int): Tensors {
            if (route != null) return route(inputs.single().bytes(index))
            inputs.forEach { it.write(index, engine) }
            return engine.run(file.integerNames)
        }
        answer(0) // cold, for the first inference's time
        return List(inputs.minOf { it.count }, ::answer)
    }
}

private class TimedEngine(private val loaded: TimedValue<Engine>) : Engine by loaded.value {
    private val times = mutableListOf<Double>()
    val timings
        get() = Results.Timings(loaded.duration.toDouble(MILLISECONDS), times[0], times.drop(1))

    override fun run(integers: Set<String>): Tensors {
        val (outputs, duration) = measureTimedValue { loaded.value.run(integers) }
        times += duration.toDouble(MILLISECONDS)
        return outputs
    }
}

private fun sha256(bytes: ByteArray) =
    MessageDigest.getInstance("SHA-256").digest(bytes).joinToString("") { "%02x".format(it) }
