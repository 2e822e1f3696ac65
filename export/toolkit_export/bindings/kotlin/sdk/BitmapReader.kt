package sdk

import android.graphics.Bitmap
import android.os.Build
import kotlin.math.min
import sdk.core.Picture

private const val TILE = 32 // pixels across; one call into Android fetches a tile
private const val TILES = 32 // across the window
private const val WINDOW = TILE * TILES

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
    private val held = IntArray(TILES * TILES) { -1 } // the first pixel of each place's tile

    override fun argb(column: Int, row: Int): Int {
        val left = column and -TILE
        val top = row and -TILE
        val place = wrapped(top) / TILE * TILES + wrapped(left) / TILE
        if (held[place] != top * columns + left) {
            held[place] = top * columns + left
            val start = wrapped(top) * WINDOW + wrapped(left)
            val across = min(TILE, columns - left)
            // This converts from the bitmap's own colour space, such as Display P3, to sRGB.
            bitmap.getPixels(window, start, WINDOW, left, top, across, min(TILE, rows - top))
        }
        return window[wrapped(row) * WINDOW + wrapped(column)]
    }

    private fun wrapped(index: Int) = index and WINDOW - 1
}
