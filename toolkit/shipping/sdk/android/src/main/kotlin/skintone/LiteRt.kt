package skintone

import android.content.res.AssetManager
import com.google.ai.edge.litert.Accelerator as Hardware
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.CompiledModel.GpuOptions.Precision
import skintone.core.Accelerator
import skintone.core.Bundled
import toolkit.bindings.Engine
import toolkit.bindings.SkinToneModel
import toolkit.bindings.android.LiteRtEngine

internal const val RUNTIME = "LiteRT 2.3.0" // as pinned in build.gradle.kts

/** A GPU gets no fallback to the CPU: loading throws unless it takes the whole graph. */
internal fun loadEngine(assets: AssetManager, accelerator: Accelerator): Engine {
    val options = when (accelerator) {
        Accelerator.CPU -> CompiledModel.Options(Hardware.CPU).apply {
            cpuOptions = CompiledModel.CpuOptions(numThreads = accelerator.threads)
        }

        Accelerator.GPU_FLOAT32 -> gpu(Precision.FP32)

        Accelerator.GPU_FLOAT16 -> gpu(Precision.FP16)
    }
    val model = CompiledModel.create(assets, Bundled.MODEL_FILE, options)
    return LiteRtEngine(model, SkinToneModel.INPUT_NAME, SkinToneModel.OUTPUT_NAMES)
}

private fun gpu(precision: Precision) = CompiledModel.Options(Hardware.GPU).apply {
    gpuOptions = CompiledModel.GpuOptions(precision = precision)
}
