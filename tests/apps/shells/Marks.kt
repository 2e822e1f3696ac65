// Gives the frames of marks.py to each of its models, in their bundle's folder.

import android.content.Context
import android.content.res.AssetManager
import android.graphics.Bitmap
import android.graphics.RectF
import com.google.ai.edge.litert.loadStandIn
import java.io.File
import java.nio.ByteBuffer
import toolkit.boxessdk.BoxesSDK
import toolkit.boxessdk.CopySDK
import toolkit.boxessdk.Detection
import toolkit.boxessdk.Keypoint
import toolkit.boxessdk.KindSDK
import toolkit.boxessdk.NearBoxesSDK
import toolkit.boxessdk.NearPointsSDK
import toolkit.boxessdk.PartsSDK
import toolkit.boxessdk.PointsSDK
import toolkit.boxessdk.core.YuvFrame

private const val GRID = 12

private class Photo(index: Int, line: String) {
    private val words = line.substringBefore("|").split(" ")
    private val data = File("frame-$index.bin").readBytes()
    private val columns = words[1].toInt()
    private val rows = words[2].toInt()
    private val degrees = words[4].toInt()
    private val mirrored = words[5].toBoolean()
    private val bitmap by lazy { bitmapOf(data, columns, hardware = false) }
    val width = if (degrees % 180 == 0) columns else rows
    val height = columns * rows / width

    fun <T> give(ofBitmap: (Bitmap, Int, Boolean) -> T, ofFrame: (YuvFrame) -> T): T {
        if (words[0] == "rgb") return ofBitmap(bitmap, degrees, mirrored)
        val luma = columns * rows
        val planes = listOf(0 to columns, luma to columns / 2, luma * 5 / 4 to columns / 2)
            .map { (start, stride) ->
                YuvFrame.Plane(ByteBuffer.wrap(data.copyOfRange(start, data.size)), stride, 1)
            }
        return ofFrame(YuvFrame(columns, rows, planes, degrees, mirrored))
    }
}

private val RectF.edges get() = listOf(left, top, right, bottom)

private fun json(region: RectF, numbers: List<Number>, labels: List<String> = emptyList()) =
    """{"region": ${region.edges}, "numbers": $numbers, "labels": ${labels.map { "\"$it\"" }}}"""

private fun boxes(region: RectF, found: List<Detection>) = json(
    region,
    found.flatMap { listOf<Number>(it.classIndex, it.score) + it.box.edges },
    found.map { it.label }
)

private fun points(region: RectF, found: List<Keypoint>) = json(
    region,
    found.flatMap { listOf(it.confidence, it.point.x, it.point.y) },
    found.map { it.label }
)

private fun levels(picture: Bitmap) = IntArray(picture.width * picture.height)
    .also { picture.getPixels(it, 0, picture.width, 0, 0, picture.width, picture.height) }
    .flatMap { pixel -> listOf(16, 8, 0).map { pixel shr it and 0xFF } }

/** The C library's outputs all come as floats' bits. */
private fun withIntegers(outputs: Map<String, FloatArray>) = outputs.mapValues { (name, values) ->
    if (name.startsWith("class")) IntArray(values.size) { values[it].toRawBits() } else values
}

fun main() {
    loadStandIn = { content ->
        val file = File.createTempFile("model", ".tflite", File(".")).apply { writeBytes(content) }
        desktopModel(file.path).let { model -> { withIntegers(model(it)) } }
    }
    val context = object : Context() {
        override fun getAssets() = AssetManager(File("app/android/src/main/assets"))
    }
    val (boxes, nearBoxes) = BoxesSDK.load(context) to NearBoxesSDK.load(context)
    val (points, nearPoints) = PointsSDK.load(context) to NearPointsSDK.load(context)
    val (kind, parts) = KindSDK.load(context) to PartsSDK.load(context)
    val copy = CopySDK.load(context)

    fun Photo.answers() = mapOf(
        "Boxes" to give(boxes::predict, boxes::predict).let { boxes(it.region, it.boxes) },
        "NearBoxes" to give(nearBoxes::predict, nearBoxes::predict)
            .let { boxes(it.region, it.boxes) },
        "Points" to give(points::predict, points::predict).let { points(it.region, it.points) },
        "NearPoints" to give(nearPoints::predict, nearPoints::predict)
            .let { points(it.region, it.points) },
        "Kind" to give(kind::predict, kind::predict).run {
            val scores = top.flatMap { listOf<Number>(it.classIndex, it.score) }
            json(region, scores + probabilities.toList(), top.map { it.label })
        },
        "Parts" to give(parts::predict, parts::predict).run {
            val classes = List(GRID * GRID) {
                mask.classAt(it % GRID * width / GRID + 0.5f, it / GRID * height / GRID + 0.5f)
            }
            json(region, classes)
        },
        "Copy" to give(copy::predict, copy::predict).let { json(it.region, levels(it.picture)) }
    ).entries.joinToString(", ", "{", "}") { (name, answer) -> "\"$name\": $answer" }

    val lines = File("frames.txt").readLines().mapIndexed(::Photo).map { it.answers() }
    File("answers.txt").writeText(lines.joinToString("\n"))
}
