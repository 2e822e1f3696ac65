// Answers the questions that test_cores.py leaves in the working folder, for it to judge.
package skintone.core

import desktopModel
import java.io.File
import toolkit.bindings.Engine
import toolkit.bindings.SkinToneOutputs
import toolkit.bindings.Tensors

val someEyes = Eyes(Point(30.0, 40.0), Point(70.0, 40.0))
internal val photoRoute: Route = { RgbPicture(it, 128).align(Rules.CROP_EYES, ByteArray(it.size)) }

/** Gives [answer]'s outputs for the last inputs, which it does not copy. */
class FakeEngine(val answer: (Map<String, FloatArray>) -> Tensors) : Engine {
    val written = mutableMapOf<String, FloatArray>()

    override fun write(name: String, values: FloatArray) = written.set(name, values)

    override fun run(integers: Set<String>) =
        answer(written).let { Tensors(it.floats, it.integers.filterKeys(integers::contains)) }

    override fun close() = Unit
}

internal fun desktop(file: PackagedFile) =
    desktopModel(file.name).let { model -> FakeEngine { Tensors(model(it)) } }

private fun ByteArray.level(index: Int) = this[index].toInt() and 0xFF

class RgbPicture(private val rgb: ByteArray, width: Int) :
    Picture(width, rgb.size / 3 / width, 0, false) {
    override fun argb(column: Int, row: Int): Int {
        check(column in 0 until columns)
        val start = (row * columns + column) * 3
        return (rgb.level(start) shl 16) or (rgb.level(start + 1) shl 8) or rgb.level(start + 2)
    }
}

private val realOutputs =
    desktopModel("SkinTone.tflite")(mapOf("image" to FloatArray(128 * 128 * 3) { 128f }))

fun realEstimate(advice: List<Advice> = listOf(), vararg replaced: Pair<String, FloatArray>) =
    Estimate(SkinToneOutputs(Tensors(realOutputs + replaced)), advice, someEyes, facesFound = 1)

private fun List<Double>.floats(range: IntRange) = slice(range).map { it.toFloat() }.toFloatArray()

private fun List<Double>.lab(first: Int) = Lab(this[first], this[first + 1], this[first + 2])

private fun List<Lab>.numbers() = flatMap { listOf(it.l, it.a, it.b) }

private fun questions(name: String) =
    File("$name.txt").readLines().map { line -> line.split(" ").map { it.toDouble() } }

private fun answer(name: String, lines: List<List<Any>>) =
    File("answers/$name.txt").writeText(lines.joinToString("") { it.joinToString(" ") + "\n" })

private fun selfTest() {
    val platform = Results.Platform("kotlin", "A \"JVM\"\\\n", "LiteRT's C library", "native")
    val test = SelfTest(platform, photoRoute) { File("verify/$it").readBytes() }
    val results = test.run({ File(it.name).readBytes() }) { file, accelerator ->
        if (accelerator != Accelerator.CPU) throw AcceleratorAbsent("No GPU here.")
        desktop(file)
    }
    File("answers/results.json").writeText(results.toJson())
    val refused = test.run({ File(it.name).readBytes() }) { file, accelerator ->
        if (accelerator == Accelerator.GPU_FLOAT16) error("Unknown operation.")
        val engine = desktop(file)
        var runs = 0
        FakeEngine {
            check(accelerator == Accelerator.CPU || ++runs <= 3) { "The driver hung up." }
            engine.answer(it)
        }
    }
    File("answers/refused.json").writeText(refused.toJson())
}

/** Two models in one file. The second's outputs are made from its two inputs. */
private fun twoModels() {
    val inputs = listOf(
        PackagedFile.Input("level", listOf(1), PackagedFile.Type.FLOAT32, "level.npy"),
        PackagedFile.Input("pixel", listOf(1, 1, 3), PackagedFile.Type.IMAGE, "pixel.npy")
    )
    val second = PackagedFile("second", "second", inputs, listOf(), setOf("topClass", "wide"))
    val engine = FakeEngine {
        val blue = it.getValue("pixel").last().toInt()
        Tensors(
            mapOf("x" to it.getValue("level") + Float.NEGATIVE_INFINITY),
            mapOf("topClass" to intArrayOf(blue, 1), "wide" to intArrayOf(blue - 1))
        )
    }
    val platform = Results.Platform("kotlin", "JVM", "none", "emulated")
    val test = SelfTest(platform, photoRoute, listOf(Packaged.skinTone, second)) {
        File(if (it == "inputs.npy") "one-case.npy" else it).readBytes()
    }
    val both = test.run({ byteArrayOf() }) { file, _ ->
        if (file == second) engine else desktop(file)
    }
    File("answers/two-models.json").writeText(both.toJson())
}

/** The photos with a known surface come last. */
private fun photos() {
    val graph = lazy { desktop(Packaged.skinReference) }
    val (model, finder) = desktop(Packaged.skinTone) to desktop(Packaged.faceFinder)
    val estimator = Estimator(model, finder, desktop(Packaged.photoQuality), graph)
    for ((index, numbers) in questions("photos").withIndex()) {
        val picture = RgbPicture(File("photo-$index.rgb").readBytes(), numbers[0].toInt())
        val (one, other) = numbers.slice(1..4).chunked(2) { (x, y) -> Point(x, y) }
        val known = numbers.getOrNull(5)?.let { x ->
            Reference(x, numbers[6], numbers[7], numbers[8], numbers.lab(9))
        }
        val crop = picture.align(Eyes(one, other), ByteArray(128 * 128 * 3))
        val result = estimator.estimate(picture, one, other, known)
        check(graph.isInitialized() == (known != null))
        val lines = when (result) {
            is Refusal -> listOf(listOf(result.name.lowercase()), listOf(), listOf())

            is Estimate -> with(result) {
                val colour = listOf(lab).numbers() + covariance + barLab.numbers()
                val words = advice.map { it.name.lowercase() }
                listOf(listOf(colourId), words, colour + if (uncertain) 1.0 else 0.0)
            }
        }
        answer("photo-$index", lines + listOf(crop.indices.map { crop.level(it) }))
    }
}

private fun sessions() {
    val sessions = mutableMapOf<Double, Session>()
    val paper = Reference(0.0, 0.0, 20.0, 20.0)
    val lines = questions("sessions").map { numbers ->
        val advice = Advice.entries.filter { (numbers[1].toInt() shr it.ordinal) % 2 == 1 }
        val tensors = arrayOf("lab" to numbers.floats(3..5), "covariance" to numbers.floats(6..14))
        val frame = if (numbers[2] == 0.0) {
            realEstimate(advice, *tensors)
        } else {
            realEstimate(advice).corrected(paper, numbers.lab(3), matrixOf(numbers.drop(6)))
        }
        with(sessions.getOrPut(numbers[0], ::Session).add(frame)) {
            val flags = listOf(uncertain, settled, disagree).map { if (it) 1 else 0 }
            listOf<Any>(bar[0].red) + listOf(lab, axis).numbers() + logDet + covariance +
                barLab.numbers() + flags + frames + this.advice.sumOf { 1 shl it.ordinal } +
                rank(Bundled.shades).matches[0].index + leftOut
        }
    }
    answer("sessions", lines)
}

private fun rankings() {
    for ((index, numbers) in questions("rankings").withIndex()) {
        val tensors = listOf("lab" to 0..2, "covariance" to 6..14, "bar_lab" to 17..49)
            .map { (name, range) -> name to numbers.floats(range) }.toTypedArray()
        val ranking = realEstimate(listOf(), *tensors).rank(Bundled.shades, numbers[15])
        val lines = ranking.matches.map {
            listOf(it.index, it.score, it.deltaE, if (it.close) 1 else 0)
        }
        val neighbours = listOf(ranking.warmer, ranking.cooler).map { it?.index ?: -1 }
        answer("ranking-$index", lines + listOf(listOf(ranking.nothingClose) + neighbours))
    }
    val bars = questions("rankings").flatMap { numbers ->
        listOf(null, 8.0).map { colourBar(numbers.lab(0), numbers.lab(3), numbers[16], it) }
    }
    answer("bars", bars.map { it.numbers() })
}

private fun shades() {
    val lines = Bundled.shades.map { shade ->
        val (red, green, blue) = shade.lab.toSrgb()
        listOf(shade.name.encodeToByteArray().toHexString(), red, green, blue)
    }
    answer("shades", lines)
}

fun main(arguments: Array<String>) {
    selfTest()
    if ("self-test" in arguments) return
    twoModels()
    photos()
    sessions()
    rankings()
    shades()
    answer("behaviours", behaviours.map { (name, test) -> listOf(name, runCatching(test)) })
}
