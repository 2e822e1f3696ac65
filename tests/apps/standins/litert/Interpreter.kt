// Signatures: tflite/java/src/main/java in google-ai-edge/LiteRT, at v1.4.0.
package org.tensorflow.lite

import com.google.ai.edge.litert.inPackage
import com.google.ai.edge.litert.loadStandIn
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.nio.FloatBuffer
import java.nio.IntBuffer

enum class RuntimeFlavor { APPLICATION, SYSTEM }

interface Delegate

interface DelegateFactory {
    fun create(runtimeFlavor: RuntimeFlavor): Delegate
}

fun interface Tensor {
    fun asReadOnlyBuffer(): ByteBuffer
}

object TensorFlowLite {
    @JvmStatic fun runtimeVersion() = "stand-in"
}

/** Runs on the CPU, and fails to apply any delegate. */
class Interpreter(byteBuffer: ByteBuffer, options: Options? = null) : AutoCloseable {
    class Options {
        internal val factories = mutableListOf<DelegateFactory>()

        fun setNumThreads(numThreads: Int) = apply { require(numThreads >= -1) }

        fun addDelegateFactory(factory: DelegateFactory) = apply { factories += factory }
    }

    init {
        require(byteBuffer.isDirect) { "The model must be mapped, or in a direct buffer." }
        // No library is loaded, so the call fails, with the name that the JVM looked for.
        val sought = runCatching { createModel() }.exceptionOrNull().toString()
        if (inPackage("Interpreter.createModel") !in sought) throw Error(sought)
        val delegates = options?.factories.orEmpty().map { it.create(RuntimeFlavor.APPLICATION) }
        require(delegates.isEmpty()) { "Internal error: Failed to apply delegate." }
    }

    private val model = loadStandIn(ByteArray(byteBuffer.capacity()).also(byteBuffer::get))
    private var results = emptyMap<String, Any>()
    private var closed = false

    /** A buffer is read from its position on, and is left at its end. */
    fun runSignature(inputs: Map<String, Any>, outputs: Map<String, Any>) {
        check(!closed) { "The Interpreter has already been closed." }
        require(outputs.isEmpty()) { "The stand-in gives outputs only as tensors." }
        results = model(
            inputs.mapValues { (_, buffer) ->
                when (buffer) {
                    is IntBuffer -> FloatArray(buffer.capacity()) { buffer.get().toFloat() }
                    else -> FloatArray((buffer as FloatBuffer).capacity()).also(buffer::get)
                }
            }
        )
    }

    fun getOutputTensorFromSignature(outputName: String, signatureKey: String?) = Tensor {
        require(signatureKey in listOf(null, "serving_default"))
        fun room(count: Int) = ByteBuffer.allocate(4 * count).order(ByteOrder.nativeOrder())
        when (val values = results.getValue(outputName)) {
            is IntArray -> room(values.size).apply { asIntBuffer().put(values) }
            else -> room((values as FloatArray).size).apply { asFloatBuffer().put(values) }
        }
    }

    override fun close() {
        closed = true
    }

    private external fun createModel()
}
