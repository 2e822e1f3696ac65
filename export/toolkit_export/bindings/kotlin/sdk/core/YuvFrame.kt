package sdk.core

import java.nio.ByteBuffer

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
        private val buffer: ByteBuffer,
        private val rowStride: Int,
        private val pixelStride: Int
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

    // The factors are BT.601's, times 65,536.
    override fun argb(column: Int, row: Int): Int {
        val luma = (y.level(column, row) shl 16) + 32_768
        val blue = u.level(column shr 1, row shr 1) - 128
        val red = v.level(column shr 1, row shr 1) - 128
        return (level(luma + 91_881 * red) shl 16) or
            (level(luma - 22_553 * blue - 46_802 * red) shl 8) or
            level(luma + 116_130 * blue)
    }

    private fun level(scaled: Int) = (scaled shr 16).coerceIn(0, 255)
}
