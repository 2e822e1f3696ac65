package skintone.core

import toolkit.bindings.SkinToneOutputs

/** A photo gives an [Estimate] or a [Refusal]. */
sealed interface Outcome

/** Thrown where the caller gave the eyes, and the face there gets no colour. */
class RefusedException(val reason: Refusal) : IllegalArgumentException(reason.message)

/** A skin colour and how sure it is, from one photo or from several. */
interface SkinColour {
    val lab: Lab
    val srgb: Srgb

    /** Of [lab]: nine numbers, row by row. */
    val covariance: List<Double>

    /** The likeliest direction of error, of unit length. */
    val axis: Lab

    /** The slider's track, from position -1 to 1. */
    val bar: List<Srgb>

    /** Whether to show the slider. */
    val uncertain: Boolean

    /** Empty for a usable photo. Otherwise ask for another before trusting the colour. */
    val advice: List<Advice>

    val modelId get() = Bundled.MODEL_ID

    /** The colour at a position of the slider, from -1 to 1; 0 is [lab]. */
    fun labAt(sliderPosition: Double): Lab {
        require(sliderPosition in -1.0..1.0) {
            "The slider's position is $sliderPosition; give one from -1 to 1."
        }
        return lab + axis * (sliderPosition * Rules.BAR_LENGTH / 2)
    }
}

/** What the model made of the largest face in one photo. */
class Estimate(
    /** Every output of the contract, the optional ones included. */
    val outputs: SkinToneOutputs,
    override val advice: List<Advice>,
    val eyes: Eyes,
    val facesFound: Int
) : SkinColour,
    Outcome {
    override val lab = outputs.lab.triples(::Lab).single()
    override val srgb = outputs.srgb.triples(::Srgb).single()
    override val covariance = outputs.covariance.map { it.toDouble() }
    override val axis = outputs.axis.triples(::Lab).single()
    override val bar = outputs.barSrgb.triples(::Srgb)
    override val uncertain = outputs.uncertain > 0.5f
}

private fun <T> FloatArray.triples(make: (Double, Double, Double) -> T): List<T> =
    map { it.toDouble() }.chunked(3) { make(it[0], it[1], it[2]) }
