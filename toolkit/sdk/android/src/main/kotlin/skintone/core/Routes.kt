package skintone.core

import toolkit.bindings.SkinToneModel

/** Sends the self-test's cases down the path that a photo takes. [picture] wraps RGB bytes. */
internal fun photoRoutes(picture: (ByteArray) -> Picture): Map<String, Route> {
    val route: Route = { engine ->
        val model = SkinToneModel(engine)
        val crop = ByteArray(SkinToneModel.INPUT_SIZE)
        fun(rgb: ByteArray) = model.run(picture(rgb).align(Rules.CROP_EYES, crop)).byName
    }
    return mapOf(Packaged.skinTone.name to route)
}

internal fun ByteArray.level(index: Int) = this[index].toInt() and 0xFF
