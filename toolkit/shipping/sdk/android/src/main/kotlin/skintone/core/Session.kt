package skintone.core

import kotlin.math.ln
import kotlin.math.max
import kotlin.math.min

/** The colour of all the frames that were used. [advice] holds what is wrong with every one. */
class Combined internal constructor(
    override val lab: Lab,
    spread: Matrix,
    override val advice: List<Advice>,
    /** How many were used. */
    val frames: Int,
    /** The others, by the order in which they were added, from 0. */
    val leftOut: List<Int>,
    /** Whether more frames like these would move the colour by less than can be seen. */
    val settled: Boolean
) : SkinColour {
    override val srgb = lab.toSrgb()
    override val covariance = spread.values
    override val axis = spread.longestAxis()
    override val bar =
        List(Rules.BAR_STEPS) { labAt(2.0 * it / (Rules.BAR_STEPS - 1) - 1).toSrgb() }
    val logDet = ln(spread.determinant)
    override val uncertain = logDet > Rules.THRESHOLD + thresholdOffset(lab.l)
}

/** Several frames of one person, and one answer. It follows the toolkit's predict/session.py. */
class Session {
    private val kept = ArrayDeque<IndexedValue<Estimate>>()
    private var added = 0

    /** The answer so far. Frames with advice count only while there are no others. */
    @Synchronized
    fun add(frame: Estimate): Combined {
        if (kept.size == Rules.MAX_FRAMES) kept.removeAt(0)
        kept += IndexedValue(added++, frame)
        val sound = kept.filter { it.value.advice.isEmpty() }.ifEmpty { kept }
        val agrees = agreeing(sound.map { it.value.lab })
        val used = sound.filterIndexed { index, _ -> agrees[index] }
        val frames = used.map { it.value }
        val (lab, spread) = combine(frames)
        return Combined(
            lab,
            spread,
            advice = Advice.entries.filter { advice -> frames.all { advice in it.advice } },
            frames = frames.size,
            leftOut = kept.map { it.index } - used.map { it.index }.toSet(),
            settled = frames[0].advice.isEmpty() && hasSettled(frames.map { it.lab }, lab)
        )
    }
}

private fun agreeing(labs: List<Lab>): List<Boolean> {
    val middle = Lab(labs.median(Lab::l), labs.median(Lab::a), labs.median(Lab::b))
    val distances = labs.map { (it - middle).length }
    val limit = max(Rules.STRAY_DELTA_E, Rules.STRAY_FACTOR * distances.median { it })
    return distances.map { it <= limit }
}

private fun <T> List<T>.median(value: (T) -> Double) =
    map(value).sorted().let { (it[(size - 1) / 2] + it[size / 2]) / 2 }

/** The weighted mean and its covariance. The toolkit's domain/combining.py explains the method. */
private fun combine(frames: List<Estimate>): Pair<Lab, Matrix> {
    val all = Lab(1.0, 1.0, 1.0)
    val own = all - Rules.SHARED_ERROR
    val lowers = frames.map { cholesky(it.covariance) }
    val weights = lowers.map { it.spreading(own).inverse }
    val averaged = weights.reduce(Matrix::plus).inverse
    val mean = averaged * weights.zip(frames) { w, frame -> w * frame.lab }.reduce { s, t -> s + t }
    val scatter = weights.zip(frames.map { it.lab - mean }) { w, off -> off dot w * off }.sum()
    val independence = min(1.0, scatter / max(3 * (frames.size - 1), 1))
    val factor = averaged * weights.zip(lowers) { w, lower -> w * lower }.reduce(Matrix::plus)
    return mean to factor.spreading(all - own * independence) + averaged * independence
}

private fun hasSettled(labs: List<Lab>, mean: Lab): Boolean {
    val scatter = labs.sumOf { (it - mean) dot (it - mean) }
    val limit = Rules.SETTLED_DELTA_E * Rules.SETTLED_DELTA_E * labs.size * (labs.size - 1)
    return labs.size >= Rules.SETTLED_FRAMES && scatter <= limit
}

/** Straight lines between the points, and level beyond the ends. */
private fun thresholdOffset(lightness: Double): Double {
    val points = Rules.THRESHOLD_OFFSETS
    val below = points.lastOrNull { it.x <= lightness } ?: return points[0].y
    val above = points.firstOrNull { it.x > lightness } ?: return below.y
    return below.y + (above.y - below.y) * (lightness - below.x) / (above.x - below.x)
}
