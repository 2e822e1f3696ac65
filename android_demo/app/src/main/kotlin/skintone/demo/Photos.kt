package skintone.demo

import android.graphics.Bitmap
import android.graphics.ColorSpace
import android.graphics.ImageDecoder
import com.google.android.gms.tasks.Tasks
import com.google.mlkit.vision.common.InputImage
import com.google.mlkit.vision.face.FaceDetection
import com.google.mlkit.vision.face.FaceDetectorOptions
import com.google.mlkit.vision.face.FaceLandmark
import skintone.core.Point
import skintone.demo.core.Eyes

private const val LONGEST_SIDE = 2048

/** One upright sRGB bitmap, for finding the eyes and for cropping. ImageDecoder applies EXIF. */
fun decodePhoto(source: ImageDecoder.Source): Bitmap =
    ImageDecoder.decodeBitmap(source) { decoder, info, _ ->
        decoder.allocator = ImageDecoder.ALLOCATOR_SOFTWARE
        decoder.setTargetColorSpace(ColorSpace.get(ColorSpace.Named.SRGB))
        decoder.setTargetSampleSize(
            1 + (maxOf(info.size.width, info.size.height) - 1) / LONGEST_SIDE
        )
    }.let {
        // A 10-bit HEIC decodes to a wider format, which ML Kit does not take.
        if (it.config == Bitmap.Config.ARGB_8888) it else it.copy(Bitmap.Config.ARGB_8888, false)
    }

/** The eyes of every face that has both inside the photo. Blocks. */
fun findEyes(photo: Bitmap): List<Eyes> {
    val options = FaceDetectorOptions.Builder()
        .setPerformanceMode(FaceDetectorOptions.PERFORMANCE_MODE_ACCURATE)
        .setLandmarkMode(FaceDetectorOptions.LANDMARK_MODE_ALL)
        .build()
    val faces = FaceDetection.getClient(options).use {
        Tasks.await(it.process(InputImage.fromBitmap(photo, 0)))
    }
    return faces.mapNotNull { face ->
        val eyes = listOf(FaceLandmark.LEFT_EYE, FaceLandmark.RIGHT_EYE)
            .mapNotNull { face.getLandmark(it)?.position }
            .filter { it.x in 0f..photo.width.toFloat() && it.y in 0f..photo.height.toFloat() }
            .map { Point(it.x.toDouble(), it.y.toDouble()) }
        if (eyes.size == 2) Eyes(eyes[0], eyes[1]) else null
    }
}
