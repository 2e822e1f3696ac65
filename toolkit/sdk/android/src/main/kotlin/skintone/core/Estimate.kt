package skintone.core

import kotlin.math.min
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
    val barLab: List<Lab>

    /** The same for display. */
    val bar: List<Srgb>

    /** Whether to show the slider. */
    val uncertain: Boolean

    /** Empty for a usable photo. Otherwise ask for another before trusting the colour. */
    val advice: List<Advice>

    /** Store it with the colour: colours are comparable only where it is the same. */
    val colourId get() = Bundled.COLOUR_ID

    val modelId get() = Bundled.MODEL_ID

    /** The colour at a position of the slider, from -1 to 1; 0 is [lab]. */
    fun labAt(sliderPosition: Double): Lab {
        require(sliderPosition in -1.0..1.0) {
            "The slider's position is $sliderPosition; give one from -1 to 1."
        }
        val place = (sliderPosition + 1) / 2 * barLab.lastIndex
        val step = min(place.toInt(), barLab.lastIndex - 1)
        return barLab[step] + (barLab[step + 1] - barLab[step]) * (place - step)
    }
}

/** What the model made of the largest face in one photo. */
class Estimate private constructor(
    private val colour: SkinColour,
    /** Every output of the contract, the optional ones included. No [reference] corrects them. */
    val outputs: SkinToneOutputs,
    val eyes: Eyes,
    val facesFound: Int,
    /** The known surface by which the colour was corrected. */
    val reference: Reference?,
    /** `follow` counts up from 1, whenever the face may be somebody else's. `estimate` gives 0. */
    val person: Int
) : SkinColour by colour,
    Outcome {
    constructor(outputs: SkinToneOutputs, advice: List<Advice>, eyes: Eyes, facesFound: Int) :
        this(ModelColour(outputs, advice), outputs, eyes, facesFound, null, 0)

    internal fun corrected(by: Reference, lab: Lab, spread: Matrix) =
        Estimate(Gaussian(lab, spread, advice), outputs, eyes, facesFound, by, person)

    internal fun of(person: Int) = Estimate(colour, outputs, eyes, facesFound, reference, person)
}

private class ModelColour(outputs: SkinToneOutputs, override val advice: List<Advice>) :
    SkinColour {
    override val lab = outputs.lab.triples(::Lab).single()
    override val srgb = outputs.srgb.triples(::Srgb).single()
    override val covariance = outputs.covariance.map { it.toDouble() }
    override val axis = outputs.axis.triples(::Lab).single()
    override val barLab = outputs.barLab.triples(::Lab)
    override val bar = outputs.barSrgb.triples(::Srgb)
    override val uncertain = outputs.uncertain > 0.5f
}

internal fun <T> FloatArray.triples(make: (Double, Double, Double) -> T): List<T> =
    map { it.toDouble() }.chunked(3) { make(it[0], it[1], it[2]) }
