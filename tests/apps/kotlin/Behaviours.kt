import java.io.File
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertNull
import kotlin.test.assertTrue
import kotlin.test.fail
import skintone.core.Advice
import skintone.core.Bundled
import skintone.core.Estimate
import skintone.core.Estimator
import skintone.core.Lab
import skintone.core.Point
import skintone.core.Results
import skintone.core.SelfTest
import skintone.core.Shade
import skintone.demo.core.Eyes
import skintone.demo.core.Screen
import skintone.demo.core.screenFor
import toolkit.bindings.Engine
import toolkit.bindings.PairModel
import toolkit.bindings.Tensors
import toolkit.bindings.ToyModel

private class FixedEngine(private val outputs: Tensors) : Engine {
    val written = mutableMapOf<String, List<Float>>()

    override fun write(name: String, values: FloatArray) {
        written[name] = values.toList()
    }

    override fun run(integers: Set<String>) =
        Tensors(outputs.floats, outputs.integers.filterKeys { it in integers })

    override fun close() = Unit
}

private val grey = RgbPicture(ByteArray(100 * 100 * 3) { 100 }, 100)
private val eyes = Eyes(Point(30.0, 40.0), Point(70.0, 40.0))
private val sure = realEstimate(listOf(), "uncertain" to floatArrayOf(0f))
private val broken =
    FixedEngine(Tensors(sure.outputs.byName.floats + ("det" to floatArrayOf(Float.NaN))))
private val emulator = Results.Platform("kotlin", "JVM", "none", "emulated")

private fun screen(estimate: Estimate) = screenFor(listOf(eyes), Bundled.shades) { estimate }

private fun colour(estimate: Estimate) = assertIs<Screen.Colour>(screen(estimate))

val behaviours = mapOf<String, () -> Unit>(
    "no face runs no model" to {
        assertEquals(Screen.NoFace, screenFor(listOf(), Bundled.shades) { fail() })
    },
    "the largest of several faces counts and the screen says so" to {
        val small = Eyes(Point(1.0, 1.0), Point(9.0, 1.0))
        val shown = screenFor(listOf(small, eyes, small), Bundled.shades) {
            assertEquals(eyes, it)
            sure
        }
        assertTrue(assertIs<Screen.Colour>(shown).severalFaces)
        assertFalse(colour(sure).severalFaces)
    },
    "the slider shows when uncertain, after a poor photo and on request" to {
        assertFalse(colour(sure).showsSlider)
        assertTrue(colour(sure).copy(sliderRequested = true).showsSlider)
        assertTrue(colour(realEstimate(listOf(), "uncertain" to floatArrayOf(1f))).showsSlider)
        assertTrue(colour(Estimate(sure.outputs, listOf(Advice.CLIPPED))).showsSlider)
    },
    "a grey or tiny face gets no colour" to {
        for (advice in listOf(listOf(Advice.NO_COLOUR), listOf(Advice.TOO_SMALL))) {
            assertEquals(Screen.Retake(advice), screen(Estimate(sure.outputs, advice)))
        }
    },
    "the shades follow the slider to the ends of the model's bar" to {
        val ends = listOf(0, 30).map { start ->
            val (l, a, b) = sure.outputs.barLab.drop(start).map { it.toDouble() }
            Shade("$start", Lab(l, a, b))
        }
        for ((end, position) in ends.zip(listOf(-1.0, 1.0))) {
            val best = colour(sure).copy(shades = ends, sliderPosition = position).bestMatches[0]
            assertEquals(end, best.shade)
            assertEquals(0.0, best.deltaE, 1e-3)
        }
        assertFailsWith<IllegalArgumentException> { sure.labAt(50.0) }
    },
    "eyes that are normalised, outside or not numbers are refused" to {
        val estimator = Estimator(FixedEngine(sure.outputs.byName))
        for (right in listOf(Point(0.7, 0.4), Point(101.0, 40.0), Point(Double.NaN, 40.0))) {
            assertFailsWith<IllegalArgumentException> {
                estimator.estimate(grey, Point(0.3, 0.4), right)
            }
        }
    },
    "a catalogue of web colours says so" to { assertTrue(Bundled.WEB_COLOURS) },
    "NaN never reaches the user" to {
        assertFailsWith<IllegalStateException> {
            Estimator(broken).estimate(grey, eyes.left, eyes.right)
        }
    },
    "the self-test keeps NaN and does not time an emulator" to {
        val test = SelfTest(emulator, routes) { File("one-case.npy").readBytes() }
        val results = test.run({ byteArrayOf() }) { _, _ -> broken }
        assertEquals(3, results.runs.size)
        assertNull(results.runs[0].timings)
        val nan = """"det":{"dtype":"float32","shape":[1,1],"data":"AADAfw=="}"""
        assertTrue(nan in results.toJson())
    },
    "cut-off reference cases are refused" to {
        val whole = File("inputs.npy").readBytes()
        for (size in listOf(0, 50, whole.size - 1)) {
            assertFailsWith<IllegalArgumentException> {
                SelfTest(emulator) { whole.copyOf(size) }.run({ whole }) { _, _ -> fail() }
            }
        }
    },
    "another contract's outputs are bound by name and held to their sizes" to {
        val tensors = mapOf("class" to floatArrayOf(7f), "top_scores" to floatArrayOf(1f, 2f))
        val outputs = ToyModel(FixedEngine(Tensors(tensors))).run(FloatArray(4))
        assertEquals(7f, outputs.class_)
        assertContentEquals(floatArrayOf(1f, 2f), outputs.topScores)
        assertFailsWith<IllegalArgumentException> { ToyModel(broken).run(FloatArray(5)) }
        assertFailsWith<IllegalStateException> { ToyModel(broken).run(FloatArray(4)) }
    },
    "several inputs are bound by name, and integers stay exact" to {
        val integers = mapOf("label" to intArrayOf(16_777_217), "mask" to intArrayOf(-1, 2))
        val engine = FixedEngine(Tensors(mapOf(), integers))
        val outputs = PairModel(engine).run(byteArrayOf(1, 2, -1), engine = floatArrayOf(0.5f))
        val inputs = mapOf("left_view" to listOf(1f, 2f, 255f), "engine" to listOf(0.5f))
        assertEquals(inputs, engine.written)
        assertEquals(16_777_217, outputs.label)
        assertContentEquals(intArrayOf(-1, 2), outputs.mask)
        assertFailsWith<IllegalArgumentException> {
            PairModel(engine).run(ByteArray(3), FloatArray(2))
        }
    }
)
