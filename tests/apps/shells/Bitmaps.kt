import android.graphics.Bitmap
import android.graphics.Color

fun bitmapOf(rgb: ByteArray, width: Int, hardware: Boolean): Bitmap {
    fun level(index: Int) = rgb[index].toInt() and 0xFF
    val pixels = IntArray(rgb.size / 3) {
        Color.rgb(level(3 * it), level(3 * it + 1), level(3 * it + 2))
    }
    return Bitmap.createBitmap(pixels, width, pixels.size / width, Bitmap.Config.ARGB_8888)
        .let { if (hardware) it.copy(Bitmap.Config.HARDWARE, false) else it }
}
