package skintone.core

/** What is known of the person in view. It follows the toolkit's predict/following.py. */
internal class Track {
    private var eyes: Eyes? = null // of the last frame, unless that was refused
    private var lab: Lab? = null // of this person's last frame without advice
    private var untilSearch = 0
    private var person = 0

    /** [read] judges the frame's face near given eyes, or else searches the whole frame. */
    fun next(read: (Eyes?) -> Outcome): Outcome {
        val last = eyes.also { eyes = null }
        if (last != null && untilSearch > 0) {
            val near = read(last)
            if (near is Estimate && isSame(last, near)) return keep(near, untilSearch - 1)
        }
        val seen = read(null)
        if (seen !is Estimate) return seen
        if (last == null || !isSame(last, seen)) {
            person++
            lab = null
        }
        return keep(seen, if (seen.facesFound == 1) Rules.MOST_FOLLOWED else 0)
    }

    private fun isSame(last: Eyes, seen: Estimate): Boolean {
        val change = lab?.takeIf { seen.advice.isEmpty() }?.let { (seen.lab - it).length } ?: 0.0
        return seen.eyes.movedFrom(last) < Rules.SAME_PLACE && change < Rules.SAME_COLOUR
    }

    private fun keep(seen: Estimate, untilSearch: Int): Estimate {
        eyes = seen.eyes
        this.untilSearch = untilSearch
        if (seen.advice.isEmpty()) lab = seen.lab
        return seen.of(person)
    }
}
