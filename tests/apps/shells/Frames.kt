// Gives the frames that frames.py wrote to the module, laid out in memory as cameras do it.

import android.graphics.PointF
import java.io.File
import java.nio.ByteBuffer
import skintone.SkinTone
import skintone.core.Bundled
import skintone.core.Estimate
import skintone.core.Lab
import skintone.core.Outcome
import skintone.core.Reference
import skintone.core.Refusal
import skintone.core.RefusedException
import skintone.core.YuvFrame

/** Padded rows that end at the last sample, in a buffer that has been read to its end. */
private fun plane(values: ByteBuffer, width: Int, height: Int, pixelStride: Int): YuvFrame.Plane {
    val rowStride = width * pixelStride + 13
    val size = (height - 1) * rowStride + (width - 1) * pixelStride + 1
    val buffer = ByteBuffer.allocateDirect(size).put(ByteArray(size) { 77 })
    for (index in 0 until width * height) {
        buffer.put(index / width * rowStride + index % width * pixelStride, values.get())
    }
    return YuvFrame.Plane(buffer, rowStride, pixelStride)
}

private fun SkinTone.outcome(index: Int, line: String): Outcome {
    val (words, known, eyes) = line.split("|").map { it.split(" ").filter(String::isNotEmpty) }
    val (width, height, _, degrees) = words.subList(1, 5).map { it.toInt() }
    val (data, mirrored) = File("frame-$index.bin").readBytes() to words[5].toBoolean()
    val follows = words[6].toBoolean()
    val reference = known.map { it.toDouble() }.ifEmpty { null }?.let {
        Reference(it[0], it[1], it[2], it[3], Lab(it[4], it[5], it[6]))
    }
    if (words[0] == "rgb") {
        val bitmap = bitmapOf(data, width, hardware = index % 2 == 1)
        if (follows) return follow(bitmap, degrees, mirrored, reference)
        if (eyes.isEmpty()) return estimate(bitmap, degrees, mirrored, reference)
        val (left, right) = eyes.chunked(2) { (x, y) -> PointF(x.toFloat(), y.toFloat()) }
        return runCatching { estimate(bitmap, left, right, reference) }
            .getOrElse { (it as RefusedException).reason }
    }
    val values = ByteBuffer.wrap(data)
    val planes = listOf(plane(values, width, height, 1)) +
        List(2) { plane(values, (width + 1) / 2, (height + 1) / 2, 1 + index % 2) }
    val frame = YuvFrame(width, height, planes, degrees, mirrored)
    return if (follows) follow(frame, reference) else estimate(frame, reference)
}

fun frameAnswers(skinTone: SkinTone) = File("frames.txt").readLines().mapIndexed { index, line ->
    when (val result = skinTone.outcome(index, line)) {
        is Refusal -> """{"reason": "${result.name.lowercase()}"}"""

        is Estimate -> listOfNotNull(
            ("person" to result.person).takeIf { result.person > 0 },
            "eyes" to listOf(result.eyes.left, result.eyes.right).map { listOf(it.x, it.y) },
            "faces_found" to result.facesFound,
            "lab" to listOf(result.lab.l, result.lab.a, result.lab.b),
            "advice" to result.advice.map { "\"${it.name.lowercase()}\"" },
            "ranking" to skinTone.rank(result, Bundled.shades).matches.map { it.index }
        ).joinToString(", ", "{", "}") { (key, value) -> "\"$key\": $value" }
    }
}
