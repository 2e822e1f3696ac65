package skintone

import android.graphics.Bitmap
import android.os.Build
import skintone.core.Picture
import skintone.core.Region

internal class BitmapPicture(image: Bitmap) : Picture {
    // ImageDecoder gives hardware bitmaps by default, and their pixels cannot be read in place.
    private val bitmap: Bitmap =
        if (Build.VERSION.SDK_INT >= 26 && image.config == Bitmap.Config.HARDWARE) {
            image.copy(Bitmap.Config.ARGB_8888, false)
        } else {
            image
        }

    override val width = bitmap.width
    override val height = bitmap.height

    // getPixels converts from the bitmap's own colour space, such as Display P3, to sRGB.
    override fun argb(region: Region) = IntArray(region.width * region.height).also {
        bitmap.getPixels(it, 0, region.width, region.left, region.top, region.width, region.height)
    }
}
