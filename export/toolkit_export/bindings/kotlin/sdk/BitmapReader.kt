package sdk

import android.graphics.Bitmap
import android.os.Build
import kotlin.math.min
import sdk.core.Picture

// One call into Android fetches a tile. It is flat, so that a view of a large photo skips most rows.
private const val TILE_WIDTH = 256
private const val TILE_HEIGHT = 2
private const val WINDOW = 1024
private const val TILES_ACROSS = WINDOW / TILE_WIDTH

/** Reads any bitmap through one window of 4 MB, so that neither a frame nor its size costs more. */
internal class BitmapReader {
    private val window by lazy { IntArray(WINDOW * WINDOW) }

    /** The picture holds until the next one is read. */
    fun read(image: Bitmap, rotationDegrees: Int = 0, mirrored: Boolean = false): Picture {
        // ImageDecoder gives hardware bitmaps by default, and their pixels cannot be read in place.
        val readable = Build.VERSION.SDK_INT < 26 || image.config != Bitmap.Config.HARDWARE
        val bitmap: Bitmap = if (readable) image else image.copy(Bitmap.Config.ARGB_8888, false)
        return BitmapPicture(bitmap, window, rotationDegrees, mirrored)
    }
}

/** Tiles that lie a whole window apart take turns in one place of it. */
private class BitmapPicture(
    private val bitmap: Bitmap,
    private val window: IntArray,
    rotationDegrees: Int,
    mirrored: Boolean
) : Picture(bitmap.width, bitmap.height, rotationDegrees, mirrored) {
    // The first pixel of each place's tile.
    private val held = IntArray(TILES_ACROSS * WINDOW / TILE_HEIGHT) { -1 }

    override fun argb(column: Int, row: Int): Int {
        val left = column and -TILE_WIDTH
        val top = row and -TILE_HEIGHT
        val place = wrapped(top) / TILE_HEIGHT * TILES_ACROSS + wrapped(left) / TILE_WIDTH
        if (held[place] != top * columns + left) {
            held[place] = top * columns + left
            val start = wrapped(top) * WINDOW + wrapped(left)
            val across = min(TILE_WIDTH, columns - left)
            // This converts from the bitmap's own colour space, such as Display P3, to sRGB.
            bitmap.getPixels(window, start, WINDOW, left, top, across, min(TILE_HEIGHT, rows - top))
        }
        return window[wrapped(row) * WINDOW + wrapped(column)]
    }

    override fun copy(xs: IntRange, ys: IntRange, into: IntArray, stride: Int) {
        val (across, down) = xs.last - xs.first + 1 to ys.last - ys.first + 1
        bitmap.getPixels(into, 0, stride, xs.first, ys.first, across, down)
    }

    private fun wrapped(index: Int) = index and WINDOW - 1
}
