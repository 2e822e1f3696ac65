package skintone.demo.core

import java.nio.ByteBuffer
import skintone.core.YuvFrame

class CameraPlane(val buffer: ByteBuffer, val rowStride: Int, val pixelStride: Int)

/**
 * The [columns] and [rows] of a camera's frame that the preview shows. Nobody can see the rest, so
 * a face there must not be read.
 */
fun shownPart(planes: List<CameraPlane>, columns: IntRange, rows: IntRange, turn: Int): YuvFrame {
    // Even, because four pixels share their U and V.
    val (left, top) = listOf(columns, rows).map { it.first + it.first % 2 }
    val parts = planes.mapIndexed { index, plane ->
        val start = (top * plane.rowStride + left * plane.pixelStride) / if (index == 0) 1 else 2
        val rest = plane.buffer.duplicate().apply { position(start) }.slice()
        YuvFrame.Plane(rest, plane.rowStride, plane.pixelStride)
    }
    return YuvFrame(columns.last + 1 - left, rows.last + 1 - top, parts, turn)
}
