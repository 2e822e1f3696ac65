package skintone.core

/** In pixels from the picture's top left corner; the first pixel's centre is (0.5, 0.5). */
data class Point(val x: Double, val y: Double)

data class Region(val left: Int, val top: Int, val width: Int, val height: Int)

/** An upright photo. Only the region around the face is read, however large the rest. */
interface Picture {
    val width: Int
    val height: Int

    /** sRGB pixels as 0xAARRGGBB, row by row from the top. Alpha is ignored. */
    fun argb(region: Region): IntArray
}
