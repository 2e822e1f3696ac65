package toolkit.bindings.android

import java.nio.Buffer
import java.nio.FloatBuffer
import java.nio.IntBuffer
import org.tensorflow.lite.Interpreter
import toolkit.bindings.Engine
import toolkit.bindings.Tensors

/** Owns an interpreter. Names bind its tensors: LiteRT's order is not stable. */
class LiteRtEngine(
    private val interpreter: Interpreter,
    private val inputNames: List<String>,
    private val outputNames: List<String>
) : Engine {
    constructor(interpreter: Interpreter, inputName: String, outputNames: List<String>) :
        this(interpreter, listOf(inputName), outputNames)

    // They wrap the caller's arrays, which are copied once, into the tensors, by `run`.
    private val inputs = mutableMapOf<String, Buffer>()

    override fun write(name: String, values: FloatArray) {
        inputs[name] = FloatBuffer.wrap(values)
    }

    override fun write(name: String, values: IntArray) {
        inputs[name] = IntBuffer.wrap(values)
    }

    override fun run(integers: Set<String>): Tensors {
        val given = inputNames.associateWith { inputs.getValue(it).rewind() }
        interpreter.runSignature(given, emptyMap())
        return Tensors(
            (outputNames - integers).associateWith { name ->
                output(name).asFloatBuffer().run { FloatArray(capacity()).also(::get) }
            },
            integers.associateWith { name ->
                output(name).asIntBuffer().run { IntArray(capacity()).also(::get) }
            }
        )
    }

    override fun close() = interpreter.close()

    // A file with one signature needs no key.
    private fun output(name: String) =
        interpreter.getOutputTensorFromSignature(name, null).asReadOnlyBuffer()
}
