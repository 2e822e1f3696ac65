// Answers the questions that test_cores.py leaves in the working folder, for it to judge.

import java.io.File
import skintone.core.Accelerator
import skintone.core.AcceleratorAbsent
import skintone.core.Advice
import skintone.core.Bundled
import skintone.core.Estimate
import skintone.core.Estimator
import skintone.core.Packaged
import skintone.core.PackagedFile
import skintone.core.Picture
import skintone.core.Point
import skintone.core.Region
import skintone.core.Results
import skintone.core.SelfTest
import skintone.core.photoRoutes
import skintone.core.rank
import toolkit.bindings.Engine
import toolkit.bindings.SkinToneOutputs
import toolkit.bindings.Tensors

val model = File("model.tflite")
internal val routes = photoRoutes { RgbPicture(it, 128) }

class RgbPicture(private val rgb: ByteArray, override val width: Int) : Picture {
    override val height = rgb.size / 3 / width

    override fun argb(region: Region) = IntArray(region.width * region.height) { index ->
        val column = region.left + index % region.width
        check(column in 0 until width)
        val start = ((region.top + index / region.width) * width + column) * 3
        (0..2).fold(0xFF) { argb, channel -> argb shl 8 or (rgb[start + channel].toInt() and 0xFF) }
    }
}

fun realEstimate(advice: List<Advice> = listOf(), vararg replaced: Pair<String, FloatArray>) =
    DesktopEngine(model).use {
        it.write("image", FloatArray(128 * 128 * 3) { 128f })
        Estimate(SkinToneOutputs(Tensors(it.run().floats + replaced)), advice)
    }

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
    val test = SelfTest(platform, routes) { File("inputs.npy").readBytes() }
    val results = test.run({ model.readBytes() }) { _, accelerator ->
        if (accelerator != Accelerator.CPU) throw AcceleratorAbsent("No GPU here.")
        DesktopEngine(model)
    }
    File("answers/results.json").writeText(results.toJson())
    val refused = test.run({ model.readBytes() }) { _, accelerator ->
        when (accelerator) {
            Accelerator.CPU -> DesktopEngine(model)
            Accelerator.GPU_FLOAT32 -> StoppingEngine(DesktopEngine(model))
            Accelerator.GPU_FLOAT16 -> error("Unknown operation.")
        }
    }
    File("answers/refused.json").writeText(refused.toJson())
}

/** Two models in one file. The second's outputs are made from its two inputs. */
private fun twoModels() {
    val inputs = listOf(
        PackagedFile.Input("level", listOf(1), false, "level.npy"),
        PackagedFile.Input("pixel", listOf(1, 1, 3), true, "pixel.npy")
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

private fun photos() = DesktopEngine(model).use { engine ->
    for ((index, photo) in questions("photos").withIndex()) {
        val (width, leftX, leftY, rightX, rightY) = photo
        val picture = RgbPicture(File("photo-$index.rgb").readBytes(), width.toInt())
        val result = Estimator(engine).estimate(picture, Point(leftX, leftY), Point(rightX, rightY))
        val lines = listOf(
            engine.input.map { it.toInt() },
            result.advice.map { it.name.lowercase() },
            listOf(result.lab.l, result.lab.a, result.lab.b),
            listOf(result.modelId)
        )
        answer("photo-$index", lines)
    }
}

private fun rankings() {
    for ((index, numbers) in questions("rankings").withIndex()) {
        fun part(range: IntRange) = numbers.slice(range).map { it.toFloat() }.toFloatArray()
        val tensors =
            arrayOf("lab" to part(0..2), "axis" to part(3..5), "covariance" to part(6..14))
        val ranking = realEstimate(listOf(), *tensors).rank(Bundled.shades, numbers[15])
        val lines = ranking.matches.map {
            listOf(it.index, it.score, it.deltaE, if (it.close) 1 else 0)
        }
        answer("ranking-$index", lines + listOf(listOf(ranking.nothingClose)))
    }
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
    rankings()
    shades()
    answer("behaviours", behaviours.map { (name, test) -> listOf(name, runCatching(test)) })
}
