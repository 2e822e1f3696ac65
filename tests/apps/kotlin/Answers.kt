// Answers the questions that test_cores.py leaves in the working folder, for it to judge.

import java.io.File
import skintone.core.Accelerator
import skintone.core.AcceleratorAbsent
import skintone.core.Advice
import skintone.core.Bundled
import skintone.core.Estimate
import skintone.core.Estimator
import skintone.core.Eyes
import skintone.core.Lab
import skintone.core.Packaged
import skintone.core.PackagedFile
import skintone.core.Picture
import skintone.core.Point
import skintone.core.Reference
import skintone.core.Refusal
import skintone.core.Results
import skintone.core.SelfTest
import skintone.core.Session
import skintone.core.align
import skintone.core.colourBar
import skintone.core.level
import skintone.core.matrixOf
import skintone.core.photoRoutes
import skintone.core.rank
import toolkit.bindings.Engine
import toolkit.bindings.SkinToneOutputs
import toolkit.bindings.Tensors

val model = File("SkinTone.tflite")
val finder = File("FaceFinder.tflite")
val quality = File("PhotoQuality.tflite")
val unwanted = lazy<Engine> { error("No surface was marked, and yet its graph was loaded.") }
val eyes = Eyes(Point(30.0, 40.0), Point(70.0, 40.0))
internal val routes = photoRoutes { RgbPicture(it, 128) }

class RgbPicture(private val rgb: ByteArray, width: Int) :
    Picture(width, rgb.size / 3 / width, 0, false) {
    override fun argb(column: Int, row: Int): Int {
        check(column in 0 until columns)
        val start = (row * columns + column) * 3
        return (rgb.level(start) shl 16) or (rgb.level(start + 1) shl 8) or rgb.level(start + 2)
    }
}

private val realOutputs = DesktopEngine(model).use {
    it.write("image", FloatArray(128 * 128 * 3) { 128f })
    it.run().floats
}

fun realEstimate(advice: List<Advice> = listOf(), vararg replaced: Pair<String, FloatArray>) =
    Estimate(SkinToneOutputs(Tensors(realOutputs + replaced)), advice, eyes, facesFound = 1)

private fun List<Double>.floats(range: IntRange) = slice(range).map { it.toFloat() }.toFloatArray()

private fun List<Double>.lab(first: Int) = Lab(this[first], this[first + 1], this[first + 2])

private fun List<Lab>.numbers() = flatMap { listOf(it.l, it.a, it.b) }

private fun questions(name: String) =
    File("$name.txt").readLines().map { line -> line.split(" ").map { it.toDouble() } }

private fun answer(name: String, lines: List<List<Any>>) =
    File("answers/$name.txt").writeText(lines.joinToString("") { it.joinToString(" ") + "\n" })

private class StoppingEngine(private val engine: Engine) : Engine by engine {
    private var runs = 0

    override fun run(integers: Set<String>) =
        if (++runs > 3) error("The driver hung up.") else engine.run(integers)
}

private fun selfTest() {
    val platform = Results.Platform("kotlin", "A \"JVM\"\\\n", "LiteRT's C library", "native")
    val test = SelfTest(platform, routes) { File("verify/$it").readBytes() }
    val results = test.run({ File(it.name).readBytes() }) { file, accelerator ->
        if (accelerator != Accelerator.CPU) throw AcceleratorAbsent("No GPU here.")
        DesktopEngine(File(file.name))
    }
    File("answers/results.json").writeText(results.toJson())
    val refused = test.run({ File(it.name).readBytes() }) { file, accelerator ->
        when (accelerator) {
            Accelerator.CPU -> DesktopEngine(File(file.name))
            Accelerator.GPU_FLOAT32 -> StoppingEngine(DesktopEngine(File(file.name)))
            Accelerator.GPU_FLOAT16 -> error("Unknown operation.")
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
    val engine = object : Engine {
        val written = mutableMapOf<String, Float>()

        override fun write(name: String, values: FloatArray) = written.set(name, values.last())

        override fun run(integers: Set<String>): Tensors {
            val blue = written.getValue("pixel").toInt()
            return Tensors(
                mapOf("x" to floatArrayOf(written.getValue("level"), Float.NEGATIVE_INFINITY)),
                mapOf("topClass" to intArrayOf(blue, 1), "wide" to intArrayOf(blue - 1))
                    .filterKeys { it in integers }
            )
        }

        override fun close() = Unit
    }
    val platform = Results.Platform("kotlin", "JVM", "none", "emulated")
    val test = SelfTest(platform, routes, listOf(Packaged.skinTone, second)) {
        File(if (it == "inputs.npy") "one-case.npy" else it).readBytes()
    }
    val both = test.run({ byteArrayOf() }) { file, _ ->
        if (file == second) engine else DesktopEngine(model)
    }
    File("answers/two-models.json").writeText(both.toJson())
}

private fun realEstimator(reference: Lazy<Engine>) =
    Estimator(DesktopEngine(model), DesktopEngine(finder), DesktopEngine(quality), reference)

private fun photos() {
    val estimator = realEstimator(unwanted)
    for ((index, photo) in questions("photos").withIndex()) {
        val picture = RgbPicture(File("photo-$index.rgb").readBytes(), photo[0].toInt())
        val (one, other) = photo.drop(1).chunked(2) { (x, y) -> Point(x, y) }
        val crop = picture.align(Eyes(one, other), ByteArray(128 * 128 * 3))
        val result = estimator.estimate(picture, one, other)
        val outcome = when (result) {
            is Estimate -> listOf(result.colourId, result.lab.l, result.lab.a, result.lab.b)
            is Refusal -> listOf(result.name.lowercase())
        }
        val advice = (result as? Estimate)?.advice.orEmpty().map { it.name.lowercase() }
        answer("photo-$index", listOf(crop.indices.map(crop::level), advice, outcome))
    }
}

private fun sheets() {
    val graph = lazy { DesktopEngine(File("SkinReference.tflite")) }
    val estimator = realEstimator(graph)
    val lines = questions("sheets").mapIndexed { index, numbers ->
        val picture = RgbPicture(File("sheet-$index.rgb").readBytes(), numbers[0].toInt())
        val (left, right, corner, size) = numbers.slice(1..8).chunked(2) { (x, y) -> Point(x, y) }
        val known = Reference(corner.x, corner.y, size.x, size.y, numbers.lab(9))
        with(estimator.estimate(picture, left, right, known)) {
            when (this) {
                is Refusal -> listOf(name.lowercase())

                is Estimate ->
                    listOf(lab).numbers() + covariance + barLab.numbers() + if (uncertain) 1 else 0
            }
        }
    }
    answer("sheets", lines)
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
    sheets()
    sessions()
    rankings()
    shades()
    answer("behaviours", behaviours.map { (name, test) -> listOf(name, runCatching(test)) })
}
