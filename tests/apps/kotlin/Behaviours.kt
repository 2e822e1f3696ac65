package skintone.core

import com.sun.management.ThreadMXBean
import java.io.File
import java.lang.management.ManagementFactory
import java.nio.ByteBuffer
import kotlin.random.Random
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertNull
import kotlin.test.assertTrue
import kotlin.test.fail
import skintone.core.YuvFrame.Plane
import skintone.demo.core.CameraPlane
import skintone.demo.core.Scan
import skintone.demo.core.Screen
import skintone.demo.core.screenFor
import skintone.demo.core.shownPart
import toolkit.bindings.Engine
import toolkit.bindings.PairModel
import toolkit.bindings.Tensors
import toolkit.bindings.ToyModel

private fun plane(size: Int, rowStride: Int) = Plane(ByteBuffer.allocate(size), rowStride, 1)

private val unwanted = lazy<Engine> { error("No surface was marked, yet its graph was loaded.") }
private val black = RgbPicture(ByteArray(100 * 100 * 3), 100)
private val sure = realEstimate(listOf(), "uncertain" to floatArrayOf(0f))
private val broken = givingNaN(Packaged.skinTone, "det")
private val emulator = Results.Platform("kotlin", "JVM", "none", "emulated")

private val crowd = Estimate(sure.outputs, listOf(), someEyes, facesFound = 2)

private fun givingNaN(file: PackagedFile, name: String): Engine {
    val outputs = desktop(file).run().floats + (name to floatArrayOf(Float.NaN))
    return FakeEngine { Tensors(outputs) }
}

private fun colour(estimate: Estimate) =
    assertIs<Screen.Colour>(screenFor(estimate, Bundled.shades))

/** The screens after frames that come a second apart, once the camera has warmed up. */
private fun scanned(frames: List<Outcome>): List<Screen?> {
    val scan = Scan(Bundled.shades).apply { next(0) { fail() } }
    return frames.mapIndexed { index, frame -> scan.next(1000L + 1000 * index) { frame } }
}

val behaviours = mapOf<String, () -> Unit>(
    "a refused photo gets its reason and no colour" to {
        assertEquals(Screen.Refused(Refusal.NO_FACE), screenFor(Refusal.NO_FACE, Bundled.shades))
    },
    "the screen says when a photo has several faces" to {
        assertTrue(colour(crowd).severalFaces)
        assertFalse(colour(sure).severalFaces)
    },
    "a scan waits for the exposure, and then takes four frames a second" to {
        val scan = Scan(listOf())
        val taken = (5000L..6600 step 50).filter { scan.next(it) { Refusal.NO_FACE } != null }
        assertEquals(listOf(6000L, 6250, 6500), taken)
    },
    "a scan advises while the user moves, and ends on five good frames" to {
        val dark = realEstimate(listOf(Advice.TOO_DARK))
        val screens = scanned(listOf(Refusal.TOO_SMALL, crowd, dark) + List(5) { sure })
        val live = screens.dropLast(1).map { assertIs<Screen.Camera>(it) }
        assertEquals(Screen.Camera(listOf(Refusal.TOO_SMALL.message)), live[0])
        assertEquals(Screen.Camera(severalFaces = true), live[1])
        assertEquals(listOf(Advice.TOO_DARK.message), live[2].advice)
        assertEquals(true, live[2].soFar?.showsSlider)
        assertEquals(listOf(), live[3].advice)
        assertEquals(sure.lab.l, assertIs<Screen.Colour>(screens.last()).estimate.lab.l, 1e-6)
    },
    "a scan of two people says so, and does not end" to {
        val people = listOf(33f, 68f).map { lightness ->
            realEstimate(listOf(), "lab" to floatArrayOf(lightness, 10f, 14f))
        }
        val screens = scanned(List(12) { people[it % 2] })
        val last = screens.map { assertIs<Screen.Camera>(it) }.last().soFar
        assertTrue(last != null && last.framesDisagree && last.showsSlider)
        assertFalse(colour(sure).framesDisagree)
    },
    "a scan never offers the colour of a person who has left" to {
        val next = realEstimate(listOf(), "lab" to floatArrayOf(30f, 10f, 14f)).of(2)
        val screens = scanned(List(4) { sure.of(1) } + listOf(Refusal.NO_FACE, crowd, next))
        val offered = screens.map { assertIs<Screen.Camera>(it).soFar?.estimate }
        assertEquals(listOf(null, null), offered.slice(4..5))
        assertEquals(30.0, assertIs<Combined>(offered[6]).lab.l, 1e-6)
    },
    "the demo reads the part of a frame that its preview shows, and no other pixel" to {
        val random = Random(0)
        val planes = listOf(13 to 1, 15 to 2, 15 to 2).map { (rowStride, pixelStride) ->
            CameraPlane(ByteBuffer.wrap(random.nextBytes(8 * rowStride)), rowStride, pixelStride)
        }
        val whole = YuvFrame(12, 8, planes.map { it.run { Plane(buffer, rowStride, pixelStride) } })
        val shown = shownPart(planes, 3 until 11, 2 until 7, 270)
        assertEquals(5 to 7, shown.width to shown.height)
        for (row in 0 until 5) {
            assertEquals(List(7) { whole.argb(4 + it, 2 + row) }, List(7) { shown.argb(it, row) })
        }
    },
    "a copy of any part of a frame holds the pixels that are read one by one" to {
        for (lumaStride in 1..2) {
            val planes = listOf(lumaStride, 1, 2).map {
                Plane(ByteBuffer.wrap(Random(it).nextBytes(8 * 25)).position(3), 25, it)
            }
            val frame = YuvFrame(12, 8, planes)
            for ((xs, ys) in listOf(0..11 to 0..7, 3..9 to 1..6, 11..11 to 7..7)) {
                val copied = IntArray(8 * 16).also { frame.copy(xs, ys, it, 16) }
                val rows = copied.asList().chunked(16).take(ys.count()).map { it.take(xs.count()) }
                assertEquals(ys.map { y -> xs.map { x -> frame.argb(x, y) } }, rows)
            }
        }
    },
    "all shades are listed on request, from light to deep" to {
        val all = colour(sure).copy(allShadesRequested = true).listed.map { it.shade.lab.l }
        assertEquals(Bundled.shades.map { it.lab.l }.sortedDescending(), all)
        assertEquals(colour(sure).ranking.matches.take(5), colour(sure).listed)
    },
    "a reference that is empty, not a number, too dark or too vivid is an error" to {
        val paper = Reference(-5.0, 0.0, 1.0, 1.0)
        assertEquals(Lab(93.0, 1.0, -4.0), paper.lab)
        assertFailsWith<IllegalArgumentException> { paper.copy(height = 0.0) }
        assertFailsWith<IllegalArgumentException> { paper.copy(x = Double.NaN) }
        for ((l, a) in listOf(29.0 to 0.0, 255.0 to 0.0, 50.0 to 31.0, 50.0 to Double.NaN)) {
            assertFailsWith<IllegalArgumentException> { paper.copy(lab = Lab(l, a, 0.0)) }
        }
    },
    "a frame allocates less than one crop's floats" to {
        val replies = mutableListOf<Tensors>() // replayed, so that the engines allocate little
        var next = 0
        val engines = listOf(Packaged.skinTone, Packaged.faceFinder, Packaged.photoQuality).map {
            val real = desktop(it).answer
            FakeEngine { inputs -> replies.getOrElse(next++) { real(inputs).also(replies::add) } }
        }
        val estimator = Estimator(engines[0], engines[1], engines[2], unwanted)
        val frame = RgbPicture(File("portrait.rgb").readBytes(), 512)
        val threads = ManagementFactory.getThreadMXBean() as ThreadMXBean
        val bytes = List(2) {
            next = 0
            val before = threads.currentThreadAllocatedBytes
            assertIs<Estimate>(estimator.estimate(frame))
            threads.currentThreadAllocatedBytes - before
        }
        assertTrue(bytes[1] < 64_000 && bytes[0] > 196_000, "$bytes")
    },
    "planes that do not hold the frame are refused" to {
        val planes = listOf(plane(24, 6), plane(6, 3), plane(6, 3))
        assertEquals(4, YuvFrame(6, 4, planes, -90).width)
        assertFailsWith<IllegalArgumentException> { YuvFrame(4, 6, planes) }
        assertFailsWith<IllegalArgumentException> { YuvFrame(7, 2, planes) }
        assertFailsWith<IllegalArgumentException> { YuvFrame(0, 0, planes) }
        assertFailsWith<IllegalArgumentException> { YuvFrame(6, 4, planes.take(1)) }
        assertFailsWith<IllegalArgumentException> { YuvFrame(6, 4, planes, 1) }
    },
    "the slider shows when uncertain, after a poor photo and on request" to {
        assertFalse(colour(sure).showsSlider)
        assertTrue(colour(sure).copy(sliderRequested = true).showsSlider)
        assertTrue(colour(realEstimate(listOf(), "uncertain" to floatArrayOf(1f))).showsSlider)
        assertTrue(colour(realEstimate(listOf(Advice.CLIPPED))).showsSlider)
    },
    "the shades follow the slider to the ends of the model's bar" to {
        val ends = listOf(0, 30).map { start ->
            val (l, a, b) = sure.outputs.barLab.drop(start).map { it.toDouble() }
            Shade("$start", Lab(l, a, b))
        }
        for ((end, position) in ends.zip(listOf(-1.0, 1.0))) {
            val best = colour(sure).copy(shades = ends, sliderPosition = position).listed[0]
            assertEquals(end, best.shade)
            assertEquals(0.0, best.deltaE, 1e-3)
        }
        assertFailsWith<IllegalArgumentException> { sure.labAt(50.0) }
    },
    "eyes that are normalised, outside or not numbers are refused" to {
        val estimator = Estimator(broken, broken, broken, unwanted)
        val reasons = listOf(Point(0.7, 0.4), Point(101.0, 40.0), Point(Double.NaN, 40.0))
            .map { estimator.estimate(black, Point(0.3, 0.4), it) }
        assertEquals(listOf(Refusal.TOO_SMALL, Refusal.EYE_OUTSIDE, Refusal.EYE_OUTSIDE), reasons)
    },
    "a catalogue of web colours says so" to { assertTrue(Bundled.WEB_COLOURS) },
    "NaN never reaches the user" to {
        val (left, right) = someEyes
        val blind = givingNaN(Packaged.faceFinder, "face")
        val estimator = Estimator(broken, blind, desktop(Packaged.photoQuality), unwanted)
        assertFailsWith<IllegalStateException> { estimator.estimate(black, left, right) }
        assertFailsWith<IllegalStateException> { estimator.estimate(black) }
        val judge = givingNaN(Packaged.photoQuality, "no_colour")
        val unsure = Estimator(desktop(Packaged.skinTone), blind, judge, unwanted)
        assertFailsWith<IllegalStateException> { unsure.estimate(black, left, right) }
    },
    "the self-test keeps NaN and does not time an emulator" to {
        val test = SelfTest(emulator, photoRoute, listOf(Packaged.skinTone)) {
            File("one-case.npy").readBytes()
        }
        val results = test.run({ byteArrayOf() }) { _, _ -> broken }
        assertEquals(3, results.runs.size)
        assertNull(results.runs[0].timings)
        val nan = """"det":{"dtype":"float32","shape":[1,1],"data":"AADAfw=="}"""
        assertTrue(nan in results.toJson())
    },
    "cut-off reference cases are refused" to {
        val whole = File("verify/inputs.npy").readBytes()
        for (size in listOf(0, 50, whole.size - 1)) {
            assertFailsWith<IllegalArgumentException> {
                SelfTest(emulator) { whole.copyOf(size) }.run({ whole }) { _, _ -> fail() }
            }
        }
    },
    "another contract's outputs are bound by name and held to their sizes" to {
        val tensors = mapOf("class" to floatArrayOf(7f), "top_scores" to floatArrayOf(1f, 2f))
        val outputs = ToyModel(FakeEngine { Tensors(tensors) }).run(FloatArray(4))
        assertEquals(7f, outputs.class_)
        assertContentEquals(floatArrayOf(1f, 2f), outputs.topScores)
        assertFailsWith<IllegalArgumentException> { ToyModel(broken).run(FloatArray(5)) }
        assertFailsWith<IllegalStateException> { ToyModel(broken).run(FloatArray(4)) }
    },
    "several inputs are bound by name, and integers stay exact" to {
        val integers = mapOf("label" to intArrayOf(16_777_217), "mask" to intArrayOf(-1, 2))
        val engine = FakeEngine { Tensors(mapOf(), integers) }
        val outputs = PairModel(engine).run(byteArrayOf(1, 2, -1), engine = floatArrayOf(0.5f))
        val inputs = mapOf("left_view" to listOf(1f, 2f, 255f), "engine" to listOf(0.5f))
        assertEquals(inputs, engine.written.mapValues { it.value.toList() })
        assertEquals(16_777_217, outputs.label)
        assertContentEquals(intArrayOf(-1, 2), outputs.mask)
        assertFailsWith<IllegalArgumentException> {
            PairModel(engine).run(ByteArray(3), FloatArray(2))
        }
    }
)
