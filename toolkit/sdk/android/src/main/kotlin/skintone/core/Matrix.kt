package skintone.core

import kotlin.math.max
import kotlin.math.sqrt

internal operator fun Lab.plus(other: Lab) = Lab(l + other.l, a + other.a, b + other.b)

internal operator fun Lab.minus(other: Lab) = Lab(l - other.l, a - other.a, b - other.b)

internal operator fun Lab.times(factor: Double) = Lab(l * factor, a * factor, b * factor)

internal infix fun Lab.dot(other: Lab) = l * other.l + a * other.a + b * other.b

internal val Lab.length get() = sqrt(this dot this)

private infix fun Lab.cross(other: Lab) =
    Lab(a * other.b - b * other.a, b * other.l - l * other.b, l * other.a - a * other.l)

/** A 3x3 matrix over L*, a* and b*, as its rows. */
internal class Matrix(val l: Lab, val a: Lab, val b: Lab) {
    val values get() = listOf(l, a, b).flatMap { listOf(it.l, it.a, it.b) }
    val transposed get() = Matrix(Lab(l.l, a.l, b.l), Lab(l.a, a.a, b.a), Lab(l.b, a.b, b.b))
    val trace get() = l.l + a.a + b.b
    val determinant get() = l dot (a cross b)
    val inverse get() = Matrix(a cross b, b cross l, l cross a).transposed * (1 / determinant)

    operator fun plus(other: Matrix) = Matrix(l + other.l, a + other.a, b + other.b)

    operator fun times(factor: Double) = Matrix(l * factor, a * factor, b * factor)

    operator fun times(vector: Lab) = Lab(l dot vector, a dot vector, b dot vector)

    operator fun times(other: Matrix) = other.transposed.let { Matrix(it * l, it * a, it * b) }

    /** The covariance of this matrix times a vector whose parts have these variances. */
    fun spreading(variances: Lab): Matrix {
        fun scaled(row: Lab) = Lab(row.l * variances.l, row.a * variances.a, row.b * variances.b)
        return Matrix(scaled(l), scaled(a), scaled(b)) * transposed
    }

    /** A covariance's largest eigenvector, with L* not negative. Squaring leaves only that one. */
    fun longestAxis(): Lab {
        var power = this
        repeat(40) { power = (power * power).let { it * (1 / it.trace) } }
        val row = listOf(power.l, power.a, power.b).maxBy { it.length }
        return row * ((if (row.l < 0) -1 else 1) / row.length)
    }
}

/** Of nine numbers, row by row. */
internal fun matrixOf(values: List<Double>) =
    values.chunked(3) { (l, a, b) -> Lab(l, a, b) }.let { (l, a, b) -> Matrix(l, a, b) }

/** The lower Cholesky factor of nine numbers. */
internal fun cholesky(covariance: List<Double>): Matrix {
    // Only a long, thin covariance that was rounded to half precision meets the floor.
    fun pivot(variance: Double) = sqrt(max(variance, Rules.SIGMA_FLOOR * Rules.SIGMA_FLOOR))
    val ll = pivot(covariance[0])
    val al = covariance[3] / ll
    val aa = pivot(covariance[4] - al * al)
    val bl = covariance[6] / ll
    val ba = (covariance[7] - bl * al) / aa
    val bb = pivot(covariance[8] - bl * bl - ba * ba)
    return Matrix(Lab(ll, 0.0, 0.0), Lab(al, aa, 0.0), Lab(bl, ba, bb))
}
