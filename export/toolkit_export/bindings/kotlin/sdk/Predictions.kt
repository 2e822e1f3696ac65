// What each task's outputs say of a photo. It follows the toolkit's predict/tasks.
package sdk

import android.graphics.Bitmap
import android.graphics.Color
import android.graphics.PointF
import android.graphics.RectF
import kotlin.math.exp
import kotlin.math.floor
import kotlin.math.round
import sdk.core.Fitted
import sdk.core.Point
import toolkit.bindings.Tensors

private const val TOP_CLASSES = 5

data class ClassScore(val classIndex: Int, val label: String, val score: Float)

/** [box] is cut to the photo. */
data class Detection(val classIndex: Int, val label: String, val score: Float, val box: RectF)

/** [point] may lie outside the photo. */
data class Keypoint(val label: String, val confidence: Float, val point: PointF)

/** Each cell's class, row by row. The cells span [region] of the photo. */
class ClassMask internal constructor(val classes: IntArray, val width: Int, val region: RectF) {
    val height = classes.size / width

    /** The class at a point of the photo, or -1 where the model did not look. */
    fun classAt(x: Float, y: Float): Int {
        val column = floor((x - region.left) / region.width() * width)
        val row = floor((y - region.top) / region.height() * height)
        val seen = column >= 0 && column < width && row >= 0 && row < height
        return if (seen) classes[row.toInt() * width + column.toInt()] else -1
    }
}

internal val Fitted.region get() = rectangle(origin, photo - origin)

internal fun Fitted.boxes(outputs: Tensors, labels: List<String>): List<Detection> {
    val corners = outputs.floats.getValue("boxes")
    fun corner(index: Int) = inPhoto(corners[2 * index], corners[2 * index + 1])
        .run { Point(x.coerceIn(0.0, photo.x), y.coerceIn(0.0, photo.y)) }

    val found = outputs.floats.getValue("scores").withIndex().filter { it.value > 0 }
    return found.map { (slot, score) ->
        val index = outputs.integers.getValue("classes")[slot]
        val box = rectangle(corner(2 * slot), corner(2 * slot + 1))
        Detection(index, labels.name(index), score, box)
    }
}

internal fun Fitted.points(outputs: Tensors, labels: List<String>): List<Keypoint> {
    val places = outputs.floats.getValue("points")
    return outputs.floats.getValue("confidences").mapIndexed { index, confidence ->
        val (x, y) = inPhoto(places[2 * index], places[2 * index + 1])
        Keypoint(labels.name(index, "point"), confidence, PointF(x.toFloat(), y.toFloat()))
    }
}

internal fun softmax(logits: FloatArray): FloatArray {
    val highest = logits.max()
    val likelihoods = FloatArray(logits.size) { exp(logits[it] - highest) }
    val total = likelihoods.sum()
    return FloatArray(logits.size) { likelihoods[it] / total }
}

internal fun likeliest(probabilities: FloatArray, labels: List<String>) =
    probabilities.withIndex().sortedByDescending { it.value }.take(TOP_CLASSES)
        .map { (index, score) -> ClassScore(index, labels.name(index), score) }

internal fun bitmapOfLevels(rgb: FloatArray, width: Int): Bitmap {
    fun level(index: Int) = round(rgb[index]).toInt().coerceIn(0, 255)
    val pixels = IntArray(rgb.size / 3) {
        Color.rgb(level(3 * it), level(3 * it + 1), level(3 * it + 2))
    }
    return Bitmap.createBitmap(pixels, width, pixels.size / width, Bitmap.Config.ARGB_8888)
}

private fun List<String>.name(index: Int, noun: String = "class") =
    getOrElse(index) { "$noun $index" }

private fun rectangle(from: Point, to: Point) =
    RectF(from.x.toFloat(), from.y.toFloat(), to.x.toFloat(), to.y.toFloat())
