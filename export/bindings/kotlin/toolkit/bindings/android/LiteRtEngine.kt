package toolkit.bindings.android

import com.google.ai.edge.litert.CompiledModel
import toolkit.bindings.Engine

/** Owns a compiled model and one set of buffers. Names bind them: LiteRT's order is not stable. */
class LiteRtEngine(private val model: CompiledModel, inputName: String, outputNames: List<String>) :
    Engine {
    private val inputs = mapOf(inputName to model.createInputBuffer(inputName))
    private val outputs = outputNames.associateWith { model.createOutputBuffer(it) }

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
