package skintone.demo

import android.util.Log
import androidx.test.platform.app.InstrumentationRegistry
import java.io.File
import org.junit.Assert.assertTrue
import org.junit.Test
import skintone.runSelfTest

class SelfTestOnPhone {
    /** Passing says that the model ran. Whether it ran right is for `toolkit check --results`. */
    @Test
    fun writesTheResultsFile() {
        val app = InstrumentationRegistry.getInstrumentation().targetContext
        val results = runSelfTest(app) { path -> app.assets.open(path).use { it.readBytes() } }
        Log.i("SkinTone", results.summary())

        // Gradle names a folder and copies it back; a device farm is told to pull the other.
        val named = InstrumentationRegistry.getArguments().getString("additionalTestOutputDir")
        val folder = named?.let { File(it) } ?: checkNotNull(app.getExternalFilesDir(null))
        folder.mkdirs()
        File(folder, "results.json").writeText(results.toJson())

        val values = results.runs.flatMap { it.outputs }.flatMap { it.floats.values }
        assertTrue("An output is NaN or infinite", values.all { it.all(Float::isFinite) })
    }
}
