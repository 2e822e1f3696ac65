package sdk

import android.content.res.AssetManager
import com.google.ai.edge.litert.Accelerator as Hardware
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.CompiledModel.GpuOptions.Precision
import sdk.core.Accelerator
import sdk.core.PackagedFile
import toolkit.bindings.Engine
import toolkit.bindings.android.LiteRtEngine

internal const val RUNTIME = "LiteRT 2.3.0" // as pinned in build.gradle.kts

/** A GPU gets no fallback to the CPU: loading throws unless it takes the whole graph. */
internal fun loadEngine(
    assets: AssetManager,
    file: PackagedFile,
    accelerator: Accelerator
): Engine {
    val options = when (accelerator) {
        Accelerator.CPU -> CompiledModel.Options(Hardware.CPU).apply {
            cpuOptions = CompiledModel.CpuOptions(numThreads = accelerator.threads)
        }

        Accelerator.GPU_FLOAT32 -> gpu(Precision.FP32)

        Accelerator.GPU_FLOAT16 -> gpu(Precision.FP16)
    }
    val model = CompiledModel.create(assets, file.name, options)
    return LiteRtEngine(model, file.inputs.map { it.name }, file.outputNames)
}

private fun gpu(precision: Precision) = CompiledModel.Options(Hardware.GPU).apply {
    gpuOptions = CompiledModel.GpuOptions(precision = precision)
}
