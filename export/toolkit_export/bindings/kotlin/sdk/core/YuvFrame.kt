package sdk.core

import java.nio.ByteBuffer
import kotlin.math.max
import kotlin.math.min

/**
 * A camera's YUV_420_888 frame, in full-range BT.601. It is read in place, so close the camera's
 * image only after the call that takes it returns.
 *
 * @param planes Y, U and V, in that order
 * @param rotationDegrees the clockwise turn that makes it upright, as CameraX reports it
 * @param mirrored whether to flip it from left to right after that, as a selfie's preview is
 */
class YuvFrame @JvmOverloads constructor(
    width: Int,
    height: Int,
    planes: List<Plane>,
    rotationDegrees: Int = 0,
    mirrored: Boolean = false
) : Picture(width, height, rotationDegrees, mirrored) {
    /** It starts at the buffer's index 0, wherever the buffer's position is. */
    class Plane(
        internal val buffer: ByteBuffer,
        internal val rowStride: Int,
        internal val pixelStride: Int
    ) {
        internal fun level(column: Int, row: Int) =
            buffer.get(row * rowStride + column * pixelStride).toInt() and 0xFF

        internal fun requireSize(name: String, columns: Int, rows: Int) {
            val rowLength = (columns - 1L) * pixelStride + 1
            val length = (rows - 1L) * rowStride + rowLength
            require(pixelStride > 0 && rowStride >= rowLength && buffer.limit() >= length) {
                "The $name plane's ${buffer.limit()} bytes do not hold ${columns}x$rows values " +
                    "at a row stride of $rowStride and a pixel stride of $pixelStride. Give the " +
                    "frame's width and height before any rotation."
            }
        }
    }

    init {
        require(planes.size == 3) { "Got ${planes.size} planes; ask the camera for YUV_420_888." }
    }

    private val y = planes[0].apply { requireSize("Y", width, height) }
    private val u = planes[1].apply { requireSize("U", (width + 1) / 2, (height + 1) / 2) }
    private val v = planes[2].apply { requireSize("V", (width + 1) / 2, (height + 1) / 2) }

    override fun argb(column: Int, row: Int) = rgbOf(
        y.level(column, row),
        u.level(column shr 1, row shr 1),
        v.level(column shr 1, row shr 1)
    ) { it.coerceIn(0, 255) }

    /** Fetching is apart from arithmetic, so that a compiler can convert several pixels at once. */
    override fun copy(xs: IntRange, ys: IntRange, into: IntArray, stride: Int) {
        if (y.pixelStride != 1) return super.copy(xs, ys, into, stride)
        val (left, count) = xs.first to xs.last + 1 - xs.first
        val (line, blues, reds) = List(3) { IntArray(count) }
        val (plane, lumas) = y.buffer.duplicate() to ByteArray(count)
        for (row in ys) {
            if (row == ys.first || row % 2 == 0) {
                for (i in 0 until count) {
                    blues[i] = u.level((left + i) shr 1, row shr 1)
                    reds[i] = v.level((left + i) shr 1, row shr 1)
                }
            }
            plane.position(row * y.rowStride + left)
            plane.get(lumas)
            for (i in 0 until count) line[i] = lumas[i].toInt() and 0xFF
            for (i in 0 until count) {
                line[i] = rgbOf(line[i], blues[i], reds[i]) { max(min(it, 255), 0) }
            }
            line.copyInto(into, (row - ys.first) * stride)
        }
    }
}

// The factors are BT.601's, times 65,536. To clamp with branches is quicker for one pixel, and
// without them for many.
private inline fun rgbOf(y: Int, u: Int, v: Int, clamp: (Int) -> Int): Int {
    val luma = (y shl 16) + 32_768
    val blue = u - 128
    val red = v - 128
    return (clamp((luma + 91_881 * red) shr 16) shl 16) or
        (clamp((luma - 22_553 * blue - 46_802 * red) shr 16) shl 8) or
        clamp((luma + 116_130 * blue) shr 16)
}
