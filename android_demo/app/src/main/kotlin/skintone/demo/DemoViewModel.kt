package skintone.demo

import android.app.Application
import android.graphics.ImageDecoder
import android.graphics.PointF
import android.net.Uri
import androidx.compose.runtime.getValue
import androidx.compose.runtime.mutableStateOf
import androidx.compose.runtime.setValue
import androidx.lifecycle.AndroidViewModel
import androidx.lifecycle.viewModelScope
import java.nio.ByteBuffer
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import skintone.SkinTone
import skintone.core.Bundled
import skintone.core.Point
import skintone.demo.core.Screen
import skintone.demo.core.screenFor
import skintone.runSelfTest

const val REFERENCE_CASES = "inputs.npy"

/** Holds the screen across rotation, and does all work off the main thread. */
class DemoViewModel(private val app: Application) : AndroidViewModel(app) {
    var screen by mutableStateOf<Screen>(Screen.Start)
    val canSelfTest = REFERENCE_CASES in app.assets.list("").orEmpty()

    fun analyse(photo: Uri) = analyse(ImageDecoder.createSource(app.contentResolver, photo))

    fun analyse(jpeg: ByteArray) = analyse(ImageDecoder.createSource(ByteBuffer.wrap(jpeg)))

    private fun analyse(source: ImageDecoder.Source) = work {
        val photo = decodePhoto(source)
        screenFor(findEyes(photo), Bundled.shades) { eyes ->
            SkinTone(app).use { it.estimate(photo, eyes.left.toPointF(), eyes.right.toPointF()) }
        }
    }

    fun selfTest() = work {
        Screen.Tested(runSelfTest(app, app.assets.open(REFERENCE_CASES).use { it.readBytes() }))
    }

    fun saveResults(file: Uri) {
        val tested = screen as? Screen.Tested ?: return
        work {
            val stream = checkNotNull(app.contentResolver.openOutputStream(file))
            stream.use { it.write(tested.results.toJson().encodeToByteArray()) }
            tested
        }
    }

    private fun work(next: () -> Screen) {
        screen = Screen.Working
        viewModelScope.launch {
            screen = withContext(Dispatchers.IO) {
                runCatching(next).getOrElse { Screen.Failed(it.message ?: it.toString()) }
            }
        }
    }
}

private fun Point.toPointF() = PointF(x.toFloat(), y.toFloat())
