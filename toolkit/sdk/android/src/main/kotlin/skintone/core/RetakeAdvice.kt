package skintone.core

/**
 * What is wrong with an aligned crop. Darkness is judged by the brightest parts of the face,
 * never by its mean, which would take dark skin for a bad photo.
 */
internal fun retakeAdvice(crop: ByteArray, eyeDistance: Double): List<Advice> {
    val face = Rules.FACE_ROWS.flatMap { row ->
        Rules.FACE_COLUMNS.map { column ->
            IntArray(3) { crop[(row * Rules.SIZE + column) * 3 + it].toInt() and 0xFF }
        }
    }

    fun share(test: (IntArray) -> Boolean) = face.count(test).toDouble() / face.size
    val dark = share { it.max() >= Rules.LIT_LEVEL } < Rules.MIN_LIT_SHARE
    val clipped = share { it.max() >= Rules.CLIPPED_LEVEL } > Rules.MAX_CLIPPED_SHARE
    val grey = share { it.max() - it.min() >= Rules.COLOURED_SPREAD } < Rules.MIN_COLOURED_SHARE
    return Advice.entries.filter {
        when (it) {
            Advice.TOO_DARK -> dark
            Advice.CLIPPED -> clipped
            Advice.NO_COLOUR -> grey && !dark && !clipped
            Advice.TOO_SMALL -> eyeDistance < Rules.MIN_EYE_DISTANCE
        }
    }
}
