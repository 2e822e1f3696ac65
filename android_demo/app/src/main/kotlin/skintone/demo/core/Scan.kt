package skintone.demo.core

import skintone.core.Estimate
import skintone.core.Outcome
import skintone.core.Refusal
import skintone.core.Session
import skintone.core.Shade

private const val WARM_UP_MS = 1000 // for the camera's exposure and white balance to settle
private const val INTERVAL_MS = 250 // neighbouring frames are all but the same picture

/**
 * One visit to the camera: frames go in until their colour has settled. The colour so far is offered
 * only beside a frame that joined it, since any other may show somebody else.
 */
class Scan(private val shades: List<Shade>) {
    private val session = Session()
    private var dueMs: Long? = null

    /** What to show for the frame of this time, or null if it is passed over. */
    fun next(timeMs: Long, estimate: () -> Outcome): Screen? {
        val due = dueMs ?: (timeMs + WARM_UP_MS).also { dueMs = it }
        if (timeMs < due) return null
        dueMs = timeMs + INTERVAL_MS
        return when (val frame = estimate()) {
            is Refusal -> Screen.Camera(listOf(frame.message))
            is Estimate -> add(frame)
        }
    }

    private fun add(frame: Estimate): Screen {
        // The largest of several faces may be another person's in each frame.
        if (frame.facesFound > 1) return Screen.Camera(severalFaces = true)
        val answer = session.add(frame)
        val colour = Screen.Colour(answer, shades)
        if (answer.settled) return colour
        return Screen.Camera(frame.advice.map { it.message }, soFar = colour)
    }
}
