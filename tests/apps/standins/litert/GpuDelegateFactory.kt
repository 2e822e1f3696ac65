// Signatures: tflite/delegates/gpu/java/src/main/java in google-ai-edge/LiteRT, at v1.4.0.
package org.tensorflow.lite.gpu

import com.google.ai.edge.litert.inPackage
import org.tensorflow.lite.Delegate
import org.tensorflow.lite.DelegateFactory
import org.tensorflow.lite.RuntimeFlavor

class GpuDelegate(val options: GpuDelegateFactory.Options) : Delegate

class GpuDelegateFactory(private val options: Options) : DelegateFactory {
    class Options {
        private var lossAllowed = true

        fun setPrecisionLossAllowed(allowed: Boolean) = apply { lossAllowed = allowed }
    }

    // The real one throws an exception, which on a phone without a GPU would hide a missing class.
    override fun create(runtimeFlavor: RuntimeFlavor) = try {
        val constructor = Class.forName(inPackage("gpu.GpuDelegate")).constructors.single()
        constructor.newInstance(options) as Delegate
    } catch (missing: ClassNotFoundException) {
        throw Error(missing)
    }
}
