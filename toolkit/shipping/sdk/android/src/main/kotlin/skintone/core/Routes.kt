package skintone.core

/** Sends the self-test's cases down the path that a photo takes. [picture] wraps RGB bytes. */
internal fun photoRoutes(picture: (ByteArray) -> Picture): Map<String, Route> {
    val route: Route = { engine ->
        val estimator = Estimator(engine)
        fun(rgb: ByteArray) =
            estimator.unchecked(picture(rgb), Rules.LEFT_EYE, Rules.RIGHT_EYE).outputs.byName
    }
    return mapOf(Packaged.skinTone.name to route)
}
