package skintone.core

import kotlin.math.ceil
import kotlin.math.floor
import kotlin.math.hypot
import kotlin.math.min
import skintone.core.Rules.LEFT_EYE
import skintone.core.Rules.RIGHT_EYE
import skintone.core.Rules.SIZE

private const val MAX_SAMPLES = 16 // along each side of a crop's pixel

/** The contract's crop as RGB bytes: each pixel is the mean of a grid of bilinear samples. */
internal fun align(picture: Picture, leftEye: Point, rightEye: Point): ByteArray {
    val transform = Similarity(leftEye, rightEye)
    val sampler = Sampler(picture, transform.footprint(picture))
    val n = ceil(transform.scale - 1e-6).toInt().coerceIn(1, MAX_SAMPLES)
    val crop = ByteArray(SIZE * SIZE * 3)
    val sum = DoubleArray(3)
    for (pixel in 0 until SIZE * SIZE) {
        sum.fill(0.0)
        for (sample in 0 until n * n) {
            val u = pixel % SIZE + (sample % n + 0.5) / n
            val v = pixel / SIZE + (sample / n + 0.5) / n
            sampler.addSample(transform.x(u, v), transform.y(u, v), sum)
        }
        for (channel in 0..2) {
            crop[pixel * 3 + channel] = floor(sum[channel] / (n * n) + 0.5).toInt().toByte()
        }
    }
    return crop
}

/** Takes a point (u, v) of the crop to the picture. */
private class Similarity(private val leftEye: Point, rightEye: Point) {
    private val cos = (rightEye.x - leftEye.x) / (RIGHT_EYE.x - LEFT_EYE.x)
    private val sin = (rightEye.y - leftEye.y) / (RIGHT_EYE.x - LEFT_EYE.x)
    val scale = hypot(cos, sin)

    fun x(u: Double, v: Double) = leftEye.x + cos * (u - LEFT_EYE.x) - sin * (v - LEFT_EYE.y)

    fun y(u: Double, v: Double) = leftEye.y + sin * (u - LEFT_EYE.x) + cos * (v - LEFT_EYE.y)

    /** Every pixel that a sample can touch. */
    fun footprint(picture: Picture): Region {
        val edges = listOf(0.0, SIZE.toDouble())
        val columns = span(edges.flatMap { u -> edges.map { v -> x(u, v) } }, picture.width)
        val rows = span(edges.flatMap { u -> edges.map { v -> y(u, v) } }, picture.height)
        return Region(columns.first, rows.first, columns.count(), rows.count())
    }

    private fun span(corners: List<Double>, length: Int): IntRange {
        val first = floor(corners.min() - 0.5).toInt().coerceIn(0, length - 1)
        return first..ceil(corners.max() - 0.5).toInt().coerceIn(0, length - 1)
    }
}

/** Bilinear samples of the encoded sRGB values, with the edges repeated. */
private class Sampler(picture: Picture, private val region: Region) {
    private val pixels = picture.argb(region)

    fun addSample(pictureX: Double, pictureY: Double, sum: DoubleArray) {
        val x = (pictureX - 0.5 - region.left).coerceIn(0.0, region.width - 1.0)
        val y = (pictureY - 0.5 - region.top).coerceIn(0.0, region.height - 1.0)
        val left = x.toInt()
        val top = y.toInt()
        val right = min(left + 1, region.width - 1)
        val bottom = min(top + 1, region.height - 1)
        val across = x - left
        val down = y - top
        add(left, top, (1 - across) * (1 - down), sum)
        add(right, top, across * (1 - down), sum)
        add(left, bottom, (1 - across) * down, sum)
        add(right, bottom, across * down, sum)
    }

    private fun add(column: Int, row: Int, weight: Double, sum: DoubleArray) {
        val argb = pixels[row * region.width + column]
        sum[0] += weight * (argb shr 16 and 0xFF)
        sum[1] += weight * (argb shr 8 and 0xFF)
        sum[2] += weight * (argb and 0xFF)
    }
}
