// Signatures: litert/kotlin/src/main/kotlin in google-ai-edge/LiteRT, at commit f6745779.
// Parameters that follow the last one in use are left out; all of them have defaults.
package com.google.ai.edge.litert

import android.content.res.AssetManager

/** Only the stand-in has this: it turns a model file into a function of the inputs. */
lateinit var loadStandIn: (ByteArray) -> StandIn

/** Each output is a `FloatArray` or an `IntArray`. */
typealias StandIn = (Map<String, FloatArray>) -> Map<String, Any>

enum class Accelerator { NONE, CPU, GPU, NPU }

class LiteRtException(code: Int, message: String) : Exception("$message ($code)")

abstract class JniHandle internal constructor() : AutoCloseable {
    private var destroyed = false

    protected fun assertNotDestroyed() = check(!destroyed) { "Used after it was closed." }

    final override fun close() {
        destroyed = true
    }
}

class TensorBuffer internal constructor() : JniHandle() {
    internal var values: Any = FloatArray(0)

    fun writeFloat(data: FloatArray) {
        assertNotDestroyed()
        values = data.clone()
    }

    fun writeInt(data: IntArray) {
        assertNotDestroyed()
        values = data.clone()
    }

    fun readFloat(): FloatArray {
        assertNotDestroyed()
        return (values as FloatArray).clone()
    }

    internal fun numbers() = (values as? IntArray)?.map(Int::toFloat)?.toFloatArray() ?: readFloat()

    fun readInt(): IntArray {
        assertNotDestroyed()
        return (values as IntArray).clone()
    }
}

/** Runs on the CPU, and refuses any other accelerator. */
class CompiledModel private constructor(private val model: StandIn) : JniHandle() {
    data class CpuOptions(val numThreads: Int? = null)

    data class GpuOptions(
        val constantTensorSharing: Boolean? = null,
        val infiniteFloatCapping: Boolean? = null,
        val allowSrcQuantizedFcConvOps: Boolean? = null,
        val precision: Precision? = null
    ) {
        enum class Precision { DEFAULT, FP16, FP32 }
    }

    class Options(internal vararg val accelerators: Accelerator) {
        var cpuOptions: CpuOptions? = null
        var gpuOptions: GpuOptions? = null
    }

    fun createInputBuffer(inputName: String): TensorBuffer = TensorBuffer()

    fun createOutputBuffer(outputName: String): TensorBuffer = TensorBuffer()

    fun run(inputs: Map<String, TensorBuffer>, outputs: Map<String, TensorBuffer>) {
        assertNotDestroyed()
        val results = model(inputs.mapValues { it.value.numbers() })
        for ((name, buffer) in outputs) buffer.values = results.getValue(name)
    }

    companion object {
        @JvmStatic
        fun create(
            assetManager: AssetManager,
            assetName: String,
            options: Options = Options(Accelerator.CPU)
        ): CompiledModel {
            linkNativeMethod()
            if (Accelerator.CPU !in options.accelerators) throw exceptionFromNativeCode()
            return CompiledModel(loadStandIn(assetManager.open(assetName).use { it.readBytes() }))
        }

        @JvmStatic private external fun nativeCreateFromAsset()

        // No library is loaded, so the call fails, with the name that the JVM looked for.
        private fun linkNativeMethod() {
            val sought = runCatching { nativeCreateFromAsset() }.exceptionOrNull().toString()
            if (inPackage("CompiledModel.nativeCreateFromAsset") !in sought) throw Error(sought)
        }

        // As in LiteRT's litert_jni_common.h, which aborts if it does not find the class.
        private fun exceptionFromNativeCode(): Exception = try {
            Class.forName(inPackage("LiteRtException"))
                .getConstructor(Int::class.java, String::class.java)
                .newInstance(504, "No such accelerator.") as Exception
        } catch (missing: ReflectiveOperationException) {
            throw Error(missing)
        }

        // Put together at run time, so that a shrinker no more sees it than a name in native code.
        private fun inPackage(name: String) = "com.google.ai.edge.litert.$name"
    }
}
