// Kotlin's program for frame_speed.py, which says what it takes and prints.
package skintone.core

import android.graphics.Bitmap
import desktopModel
import java.io.File
import java.lang.management.ManagementFactory
import java.nio.ByteBuffer
import java.nio.ByteOrder
import skintone.BitmapReader
import toolkit.bindings.Engine
import toolkit.bindings.Tensors

private class Desktop(name: String) : Engine {
    private val model = desktopModel("$name.tflite")
    private val inputs = mutableMapOf<String, FloatArray>()

    override fun write(name: String, values: FloatArray) = inputs.set(name, values)

    override fun run(integers: Set<String>) = Tensors(model(inputs))

    override fun close() = Unit
}

private class StockRoute {
    private val blazeFace = desktopModel("BlazeFace.tflite")
    private val resNet = desktopModel("ResNet.tflite")
    private val anchors = File("anchors.txt").readLines().map { it.toDouble() }
    private val rgb = ByteArray(128 * 128 * 3)
    private val input = FloatArray(rgb.size)

    fun read(frame: Picture, samples: Int): Pair<Eyes, List<Shade>> {
        val origin = Point((frame.width - frame.height) / 2.0, 0.0)
        val whole = View(origin, Point(frame.height / 128.0, 0.0), 128)
        val outputs = blazeFace(mapOf("input" to levels(frame, whole, 1, 2 / 255f, -1f)))
        val (scores, boxes) = outputs.getValue("classificators") to outputs.getValue("regressors")
        val best = scores.indices.maxBy { scores[it] }
        val (left, right) = listOf(16 * best + 4, 16 * best + 6).map {
            val inView = Point(anchors[2 * best] + boxes[it], anchors[2 * best + 1] + boxes[it + 1])
            origin + whole.step * inView
        }
        val crop = viewOf(Eyes(left, right), Rules.CROP_EYES, 128)
        val mean = resNet(mapOf("args_0" to levels(frame, crop, samples, 1f, 0f))).getValue("mean")
        val lab = mean.triples(::Lab).single()
        return Eyes(left, right) to Bundled.shades.sortedBy { (it.lab - lab).length }
    }

    private fun levels(frame: Picture, view: View, most: Int, gain: Float, offset: Float) =
        input.also {
            frame.resample(view, Part(0 until 128, 0 until 128, most), rgb)
            for (index in rgb.indices) it[index] = (rgb[index].toInt() and 0xFF) * gain + offset
        }
}

/** What an app does for each frame, until it has a picture. */
private fun reader(bytes: ByteArray, columns: Int, rows: Int, layout: String): () -> Picture {
    val buffer = ByteBuffer.allocateDirect(bytes.size).put(bytes).flip()
    if (layout == "BGRA") {
        val colours = IntArray(columns * rows)
        buffer.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(colours)
        val bitmap = Bitmap.createBitmap(colours, columns, rows, Bitmap.Config.ARGB_8888)
        return { bitmaps.read(bitmap, 90) }
    }
    val planes = listOf(0 to 1, columns * rows to 2, columns * rows + 1 to 2).map { (start, step) ->
        YuvFrame.Plane(buffer.slice(start, bytes.size - start), columns, step)
    }
    return { YuvFrame(columns, rows, planes, 90) }
}

private val bitmaps = BitmapReader()

private fun ranked(seen: Outcome) = (seen as Estimate).eyes to seen.rank(Bundled.shades).matches

fun main(given: Array<String>) {
    val (rows, columns, layout, seconds) = given
    val frames = List(2) {
        reader(File("$rows-$it.$layout").readBytes(), columns.toInt(), rows.toInt(), layout)
    }
    val stock = StockRoute()
    val (skin, finder, quality) = listOf("SkinTone", "FaceFinder", "PhotoQuality").map(::Desktop)
    val ours = Estimator(skin, finder, quality, lazy { Desktop("SkinReference") })
    val routes = listOf<(Picture) -> Pair<Eyes, List<Any>>>(
        { stock.read(it, Rules.MAX_SAMPLES) },
        { stock.read(it, 1) },
        { ranked(ours.estimate(it)) },
        { ranked(ours.follow(it)) }
    )
    val clock = ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime
    val (end, count) = clock() + seconds.toDouble() * 1e9 to Rules.MOST_FOLLOWED + 1
    while (clock() < end) {
        for ((number, route) in routes.withIndex()) {
            val eye = route(frames[1]()).first.left // warms the caches
            val start = clock()
            repeat(count) { route(frames[it % 2]()) }
            val microseconds = (clock() - start) / 1e3 / count
            println("$number ${eye.x} ${eye.y} $microseconds")
        }
    }
}
