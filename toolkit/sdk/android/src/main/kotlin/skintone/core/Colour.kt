package skintone.core

import kotlin.math.pow

/** sRGB for display, 0-1. */
data class Srgb(val red: Double, val green: Double, val blue: Double)

/** CIE L*a*b* under D65 with the 2° observer, or a direction in that space. */
data class Lab(val l: Double, val a: Double, val b: Double) {
    /** For a swatch. A colour outside sRGB is clipped. */
    fun toSrgb(): Srgb {
        val lightness = (l + 16) / 116
        val x = 0.95046 * expand(lightness + a / 500)
        val y = expand(lightness)
        val z = 1.08906 * expand(lightness - b / 200)
        return Srgb(
            encode(3.2406 * x - 1.5372 * y - 0.4986 * z),
            encode(-0.9689 * x + 1.8758 * y + 0.0415 * z),
            encode(0.0557 * x - 0.2040 * y + 1.0570 * z)
        )
    }
}

private fun expand(t: Double) = if (t > 6.0 / 29) t * t * t else 108.0 / 841 * (t - 4.0 / 29)

private fun encode(linear: Double): Double {
    val v = linear.coerceIn(0.0, 1.0)
    return if (v <= 0.0031308) 12.92 * v else 1.055 * v.pow(1 / 2.4) - 0.055
}
