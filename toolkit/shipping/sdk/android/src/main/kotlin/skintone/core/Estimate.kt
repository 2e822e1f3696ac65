package skintone.core

import toolkit.bindings.SkinToneOutputs

/** What the model made of one photo. */
class Estimate(
    /** Every output of the contract, the optional ones included. */
    val outputs: SkinToneOutputs,
    /** Empty for a usable photo. Otherwise ask for another before trusting the colour. */
    val advice: List<Advice>
) {
    val modelId = Bundled.MODEL_ID
    val lab = outputs.lab.triples(::Lab).single()
    val srgb = outputs.srgb.triples(::Srgb).single()

    /** The likeliest direction of error, of unit length. */
    val axis = outputs.axis.triples(::Lab).single()

    /** The slider's track, from position -1 to 1. */
    val bar = outputs.barSrgb.triples(::Srgb)

    /** Whether to show the slider. */
    val uncertain = outputs.uncertain > 0.5f

    /** The colour at a position of the slider, from -1 to 1; 0 is [lab]. */
    fun labAt(sliderPosition: Double): Lab {
        require(sliderPosition in -1.0..1.0) {
            "The slider's position is $sliderPosition; give one from -1 to 1."
        }
        val step = sliderPosition * Rules.BAR_LENGTH / 2
        return Lab(lab.l + step * axis.l, lab.a + step * axis.a, lab.b + step * axis.b)
    }
}

private fun <T> FloatArray.triples(make: (Double, Double, Double) -> T): List<T> =
    map { it.toDouble() }.chunked(3) { make(it[0], it[1], it[2]) }
