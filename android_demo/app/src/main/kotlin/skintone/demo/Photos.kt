package skintone.demo

import android.graphics.Bitmap
import android.graphics.ImageDecoder
import androidx.camera.core.ImageProxy
import skintone.core.YuvFrame
import skintone.demo.core.CameraPlane
import skintone.demo.core.shownPart

private const val LONGEST_SIDE = 2048

/** An upright bitmap: ImageDecoder applies EXIF. */
fun decodePhoto(source: ImageDecoder.Source): Bitmap =
    ImageDecoder.decodeBitmap(source) { decoder, info, _ ->
        decoder.allocator = ImageDecoder.ALLOCATOR_SOFTWARE
        decoder.setTargetSampleSize(
            1 + (maxOf(info.size.width, info.size.height) - 1) / LONGEST_SIDE
        )
    }

/**
 * What the preview shows, which CameraX's controller gives as `cropRect`. It copies no pixel, so it
 * holds only until the image is closed.
 */
fun frameOf(image: ImageProxy): YuvFrame {
    val planes = image.planes.map { CameraPlane(it.buffer, it.rowStride, it.pixelStride) }
    val turn = image.imageInfo.rotationDegrees
    return image.cropRect.run { shownPart(planes, left until right, top until bottom, turn) }
}
