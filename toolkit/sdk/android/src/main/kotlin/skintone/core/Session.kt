package skintone.core

import kotlin.math.max
import kotlin.math.min
import kotlin.math.sqrt

/** The colour of all the frames that were used. [advice] holds what is wrong with every one. */
class Combined internal constructor(
    colour: Gaussian,
    /** How many were used. */
    val frames: Int,
    /** The others, by the order in which they were added, from 0. */
    val leftOut: List<Int>,
    /** Whether more frames like these would move the colour by less than can be seen. */
    val settled: Boolean,
    /** Whether the frames differ more than one person's do. The answer is then [uncertain]. */
    val disagree: Boolean
) : SkinColour by colour {
    val logDet = colour.logDet
    override val uncertain = colour.uncertain || disagree
}

/** Several frames of one person, and one answer. It follows the toolkit's predict/session.py. */
class Session {
    private val kept = ArrayDeque<IndexedValue<Estimate>>()
    private var added = 0

    /**
     * The answer so far. Frames with advice count only while there are no others, and so do those
     * without a known surface. A frame of another `person` starts the session again.
     */
    @Synchronized
    fun add(frame: Estimate): Combined {
        kept.removeAll { it.value.person != frame.person }
        if (kept.size == Rules.MAX_FRAMES) kept.removeAt(0)
        kept += IndexedValue(added++, frame)
        val sound = kept.preferring { it.advice.isEmpty() }.preferring { it.reference != null }
        val agrees = agreeing(sound.map { it.value.lab })
        val used = sound.filterIndexed { index, _ -> agrees[index] }
        val frames = used.map { it.value }
        val (lab, narrow) = combine(frames)
        val (spread, disagree) = widen(lab, narrow, sound.map { it.value })
        val advice = Advice.entries.filter { advice -> frames.all { advice in it.advice } }
        return Combined(
            Gaussian(lab, spread, advice),
            frames = frames.size,
            leftOut = kept.map { it.index } - used.map { it.index }.toSet(),
            settled = frames[0].advice.isEmpty() && !disagree && hasSettled(frames, lab),
            disagree = disagree
        )
    }
}

private fun List<IndexedValue<Estimate>>.preferring(wanted: (Estimate) -> Boolean) =
    filter { wanted(it.value) }.ifEmpty { this }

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
    val own = all - if (frames[0].reference == null) Rules.SHARED_ERROR else Rules.UNMEASURED
    val lowers = frames.map { cholesky(it.covariance) }
    val weights = lowers.map { it.spreading(own).inverse }
    val averaged = weights.reduce(Matrix::plus).inverse
    val mean = averaged * weights.zip(frames) { w, frame -> w * frame.lab }.reduce { s, t -> s + t }
    val scatter = weights.zip(frames.map { it.lab - mean }) { w, off -> off dot w * off }.sum()
    val independence = min(1.0, scatter / max(3 * (frames.size - 1), 1))
    val factor = averaged * weights.zip(lowers) { w, lower -> w * lower }.reduce(Matrix::plus)
    return mean to factor.spreading(all - own * independence) + averaged * independence
}

/** The combined [spread], widened if the frames scatter too far; and whether they disagree. */
private fun widen(mean: Lab, spread: Matrix, frames: List<Estimate>): Pair<Matrix, Boolean> {
    fun average(each: (Estimate) -> Matrix) =
        frames.map(each).reduce(Matrix::plus) * (1.0 / frames.size)
    val scatter = average { (it.lab - mean).run { Matrix(this * l, this * a, this * b) } }
    val single = average { matrixOf(it.covariance) }
    val limit = min(Rules.SCATTER_DELTA_E, Rules.SCATTER_FACTOR * sqrt(single.trace))
    val share = sqrt(scatter.trace) / limit
    val doubt = ((share - Rules.DOUBT_FROM) / (1 - Rules.DOUBT_FROM)).coerceIn(0.0, 1.0)
    return spread * (1 - doubt) + (single + scatter) * doubt to (share >= 1)
}

private fun hasSettled(frames: List<Estimate>, mean: Lab): Boolean {
    val scatter = frames.sumOf { (it.lab - mean) dot (it.lab - mean) }
    val limit = Rules.SETTLED_DELTA_E * Rules.SETTLED_DELTA_E * frames.size * (frames.size - 1)
    return frames.size >= Rules.SETTLED_FRAMES && scatter <= limit
}
