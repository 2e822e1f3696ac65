package skintone.core

import kotlin.math.ceil
import kotlin.math.max
import kotlin.math.min
import skintone.core.Rules.VIEW
import skintone.core.Rules.VIEW_EYES
import toolkit.bindings.Engine
import toolkit.bindings.FaceFinderModel
import toolkit.bindings.FaceFinderOutputs

/** A round of the search, for pictures whose longer side is above [leastSide]. */
internal class Stage(val zoom: Double, val turn: Point, val leastSide: Int)

/** [belief] is the finder's, that this is an upright face. */
internal class Face(val eyes: Eyes, val covered: Boolean = false, val belief: Float = 1f)

/** The search for faces, around the finder's graph. It follows the toolkit's photos/finding.py. */
internal class Finder(engine: Engine) {
    private val model = FaceFinderModel(engine)
    private val rgb = ByteArray(FaceFinderModel.INPUT_SIZE)

    /** The faces of the first stage that finds any, and their company. */
    fun search(picture: Picture): List<Face> {
        val longest = max(picture.width, picture.height)
        for (stage in Rules.STAGES.filter { longest > it.leastSide }) {
            val side = longest / stage.zoom
            val found = sweep(picture, side, stage.turn, known = emptyList())
            if (found.isNotEmpty()) return found + company(picture, side, stage.turn, found)
        }
        return emptyList()
    }

    /** The faces that a stage missed because its tiles, of this [side], showed them too small. */
    private fun company(picture: Picture, side: Double, turn: Point, of: List<Face>): List<Face> {
        val shortest = min(picture.width, picture.height).toDouble()
        val suited = maxOf(
            Rules.COMPANY_SIDE * of.maxOf { it.eyes.distance },
            max(picture.width, picture.height) / Rules.MOST_ZOOM,
            Rules.LEAST_SIDE.toDouble()
        )
        val closer = if (shortest < Rules.ONE_ROW * suited) max(suited, shortest) else suited
        if (closer >= Rules.WORTH_A_SWEEP * side) return emptyList()
        return sweep(picture, closer, turn, known = of)
            .filter { !it.covered || it.belief >= Rules.MIN_COVERED_COMPANY }
    }

    /** The faces that tiles of this [side] show, apart from the [known] ones. */
    private fun sweep(picture: Picture, side: Double, turn: Point, known: List<Face>): List<Face> {
        val tiles = middles(picture.height, side).flatMap { y ->
            middles(picture.width, side).map { x -> Point(x, y) }
        }
        val found = known.toMutableList()
        fun isNew(eyes: Eyes) =
            found.none { (eyes.middle - it.eyes.middle).length < it.eyes.distance }
        val guesses = proposals(picture, tiles, turn * Point(side / VIEW, 0.0))
        for (guess in guesses.asSequence().filter(::isNew).take(Rules.MOST_TRIES)) {
            val face = examine(picture, guess)
            if (face != null && isNew(face.eyes)) found.add(rightWayUp(picture, face))
        }
        return found.drop(known.size)
    }

    /** Guesses from all the tiles, the likeliest first. */
    private fun proposals(picture: Picture, tiles: List<Point>, step: Point) = tiles.flatMap {
        val view = View(it - step * Point(VIEW / 2.0, VIEW / 2.0), step, VIEW)
        val outputs = look(picture, view)
        outputs.scores.withIndex().filter { (_, score) -> score >= Rules.MIN_SCORE }
            .map { (cell, score) -> score to outputs.proposals.eyes(cell, view) }
    }.sortedByDescending { it.first }.map { it.second }

    /** Upside down, eyes above a bare forehead can pass for a masked face, and the reverse. */
    private fun rightWayUp(picture: Picture, face: Face): Face {
        if (!face.covered) return face
        val turned = examine(picture, Eyes(face.eyes.right, face.eyes.left))
        return turned?.takeIf { it.belief > face.belief } ?: face
    }

    /** Looks closely at a guess, and then at each better guess, until the eyes stay put. */
    fun examine(picture: Picture, first: Eyes): Face? {
        var guess = first
        repeat(Rules.MOST_CLOSE_UPS) { earlier ->
            val view = viewOf(guess, VIEW_EYES, VIEW)
            val outputs = look(picture, view)
            if (outputs.face < Rules.MIN_HOPE) return null
            val eyes = outputs.eyes.eyes(0, view)
            if (earlier > 0 && eyes.movedFrom(guess) < Rules.SETTLED) {
                val face = Face(eyes, outputs.covered > Rules.MAX_COVERED, outputs.face)
                return face.takeIf { outputs.face >= Rules.MIN_FACE }
            }
            guess = eyes
        }
        return null
    }

    private fun look(picture: Picture, view: View): FaceFinderOutputs {
        picture.resample(view, Part(0 until VIEW, 0 until VIEW, Rules.VIEW_SAMPLES), rgb)
        return model.run(rgb).also { it.byName.checkFinite() }
    }
}

/** Where tiles lie along one side of the picture: evenly from end to end, or one in the middle. */
private fun middles(length: Int, side: Double): List<Double> {
    val gaps = ceil((length - side) / (Rules.TILE_STRIDE * side) - 1e-6).toInt()
    if (gaps < 1) return listOf(length / 2.0)
    return (0..gaps).map { side / 2 + (length - side) * it / gaps }
}

/** One of a view's pairs of eyes, in the picture. */
private fun FloatArray.eyes(pair: Int, view: View): Eyes {
    fun point(x: Int) = view.origin + view.step * Point(this[x].toDouble(), this[x + 1].toDouble())
    return Eyes(point(4 * pair), point(4 * pair + 2))
}
