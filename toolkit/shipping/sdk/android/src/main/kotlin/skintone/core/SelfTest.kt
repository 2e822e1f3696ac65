package skintone.core

import java.security.MessageDigest
import kotlin.time.DurationUnit.MILLISECONDS
import kotlin.time.measureTimedValue
import toolkit.bindings.Engine
import toolkit.bindings.Tensors

/** The phone has no such accelerator. Unlike a refusal, that lets the check pass. */
class AcceleratorAbsent(reason: String) : Exception(reason)

/**
 * Sends the reference cases down the path that a photo takes, so that a fault in reading pixels or
 * binding outputs shows like one in the model. [picture] wraps a case's RGB bytes.
 */
class SelfTest(
    private val inputs: ByteArray,
    private val platform: Results.Platform,
    private val picture: (ByteArray) -> Picture
) {
    private val cases = ReferenceCases(inputs)

    /**
     * [model] is the file that [load] opens: the check refuses results from any other. A failure on
     * the CPU is thrown. Any other is recorded, whether it comes while loading or while running.
     */
    fun run(model: ByteArray, load: (Accelerator) -> Engine): Results {
        val runs = mutableListOf<Results.Run>()
        val notRun = mutableMapOf<String, String>()
        val absent = mutableMapOf<String, String>()
        for (accelerator in Accelerator.entries) {
            try {
                val (engine, loading) = measureTimedValue { load(accelerator) }
                runs += runCases(accelerator, TimedEngine(engine), loading.toDouble(MILLISECONDS))
            } catch (error: Exception) {
                if (accelerator == Accelerator.CPU) throw error
                val reasons = if (error is AcceleratorAbsent) absent else notRun
                reasons[accelerator.label] = error.message ?: error.toString()
            }
        }
        val id = Bundled.MODEL_ID
        return Results(id, sha256(inputs), sha256(model), platform, runs, notRun, absent)
    }

    private fun runCases(
        accelerator: Accelerator,
        engine: TimedEngine,
        loadMs: Double
    ): Results.Run {
        // The first case runs twice: once cold, for the first inference's time, and once to count.
        val outputs = Estimator(engine).use { estimator ->
            (listOf(0) + (0 until cases.count)).map { index ->
                val case = picture(cases.rgb(index))
                estimator.unchecked(case, Rules.LEFT_EYE, Rules.RIGHT_EYE).outputs.byName
            }
        }
        val timings = Results.Timings(loadMs, engine.times.first(), engine.times.drop(1))
        val timed = platform.execution != "emulated"
        return Results.Run(accelerator, outputs.drop(1), timings.takeIf { timed })
    }
}

private class TimedEngine(private val engine: Engine) : Engine by engine {
    val times = mutableListOf<Double>()

    override fun run(integers: Set<String>): Tensors {
        val (outputs, duration) = measureTimedValue { engine.run(integers) }
        times += duration.toDouble(MILLISECONDS)
        return outputs
    }
}

private fun sha256(bytes: ByteArray) =
    MessageDigest.getInstance("SHA-256").digest(bytes).joinToString("") { "%02x".format(it) }
