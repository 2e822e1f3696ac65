package sdk

import android.content.res.AssetManager
import java.io.FileInputStream
import java.nio.channels.FileChannel.MapMode.READ_ONLY
import org.tensorflow.lite.Interpreter
import org.tensorflow.lite.TensorFlowLite
import org.tensorflow.lite.gpu.GpuDelegateFactory
import sdk.core.Accelerator
import sdk.core.PackagedFile
import toolkit.bindings.Engine
import toolkit.bindings.android.LiteRtEngine

/** Asked of the library, since Gradle gives an app the newest that any of its modules names. */
internal fun runtime() = "TensorFlow Lite ${TensorFlowLite.runtimeVersion()}"

/** Loading throws if the GPU cannot start. The CPU gets the operators that the GPU lacks. */
internal fun loadEngine(
    assets: AssetManager,
    file: PackagedFile,
    accelerator: Accelerator
): Engine {
    val options = Interpreter.Options().setNumThreads(accelerator.threads ?: 1)
    if (accelerator != Accelerator.CPU) {
        val half = accelerator == Accelerator.GPU_FLOAT16
        val gpu = GpuDelegateFactory.Options().setPrecisionLossAllowed(half)
        options.addDelegateFactory(GpuDelegateFactory(gpu)) // the interpreter closes what it makes
    }
    // The Android plugin leaves .tflite assets uncompressed, so that they can be mapped.
    val model = assets.openFd(file.name).use { asset ->
        FileInputStream(asset.fileDescriptor).use {
            it.channel.map(READ_ONLY, asset.startOffset, asset.declaredLength)
        }
    }
    return LiteRtEngine(Interpreter(model, options), file.inputs.map { it.name }, file.outputNames)
}
