package toolkit.bindings.android

import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.TensorBuffer
import toolkit.bindings.Engine
import toolkit.bindings.Tensors

/** Owns a compiled model and one set of buffers. Names bind them: LiteRT's order is not stable. */
class LiteRtEngine(
    private val model: CompiledModel,
    inputNames: List<String>,
    outputNames: List<String>
) : Engine {
    constructor(model: CompiledModel, inputName: String, outputNames: List<String>) :
        this(model, listOf(inputName), outputNames)

    private val inputs = mutableMapOf<String, TensorBuffer>()
    private val outputs = mutableMapOf<String, TensorBuffer>()

    init {
        // A GPU can take the model and then refuse the buffers.
        try {
            for (name in inputNames) inputs[name] = model.createInputBuffer(name)
            for (name in outputNames) outputs[name] = model.createOutputBuffer(name)
        } catch (error: Exception) {
            close()
            throw error
        }
    }

    override fun write(name: String, values: FloatArray) = inputs.getValue(name).writeFloat(values)

    override fun write(name: String, values: IntArray) = inputs.getValue(name).writeInt(values)

    override fun run(integers: Set<String>): Tensors {
        model.run(inputs, outputs)
        // A GPU may still be working when run returns; reading waits for it.
        return Tensors(
            (outputs - integers).mapValues { it.value.readFloat() },
            integers.associateWith { outputs.getValue(it).readInt() }
        )
    }

    override fun close() {
        (inputs.values + outputs.values).forEach { it.close() }
        model.close()
    }
}
