package toolkit.bindings.android

import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.TensorBuffer
import toolkit.bindings.Engine

/** Owns a compiled model and one set of buffers. Names bind them: LiteRT's order is not stable. */
class LiteRtEngine(private val model: CompiledModel, inputName: String, outputNames: List<String>) :
    Engine {
    private val inputs = mutableMapOf<String, TensorBuffer>()
    private val outputs = mutableMapOf<String, TensorBuffer>()

    init {
        // A GPU can take the model and then refuse the buffers.
        try {
            inputs[inputName] = model.createInputBuffer(inputName)
            for (name in outputNames) outputs[name] = model.createOutputBuffer(name)
        } catch (error: Exception) {
            close()
            throw error
        }
    }

    override fun write(input: FloatArray) = inputs.values.single().writeFloat(input)

    override fun run(): Map<String, FloatArray> {
        model.run(inputs, outputs)
        // A GPU may still be working when run returns; reading waits for it.
        return outputs.mapValues { it.value.readFloat() }
    }

    override fun close() {
        (inputs.values + outputs.values).forEach { it.close() }
        model.close()
    }
}
