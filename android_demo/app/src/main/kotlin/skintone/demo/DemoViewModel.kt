package skintone.demo

import android.app.Application
import android.graphics.ImageDecoder
import android.net.Uri
import android.os.SystemClock
import androidx.camera.core.ImageAnalysis
import androidx.compose.runtime.getValue
import androidx.compose.runtime.mutableStateOf
import androidx.compose.runtime.setValue
import androidx.lifecycle.AndroidViewModel
import java.util.concurrent.ExecutorService
import java.util.concurrent.Executors
import skintone.SkinTone
import skintone.core.Bundled
import skintone.demo.core.Scan
import skintone.demo.core.Screen
import skintone.demo.core.screenFor
import skintone.runSelfTest

/** Holds the screen across rotation, and does all work on one other thread. */
class DemoViewModel(private val app: Application) : AndroidViewModel(app) {
    var screen by mutableStateOf<Screen>(Screen.Start)
    val canSelfTest = "inputs.npy" in app.assets.list("").orEmpty()
    val worker: ExecutorService = Executors.newSingleThreadExecutor()
    private val skinTone = lazy { SkinTone(app) }

    @Volatile private var scan = Scan(Bundled.shades)

    val analyzer = ImageAnalysis.Analyzer { image ->
        val its = scan
        val next = attempt {
            image.use {
                its.next(SystemClock.elapsedRealtime()) { skinTone.value.follow(frameOf(image)) }
            }
        }
        app.mainExecutor.execute {
            if (next != null && its === scan && screen is Screen.Camera) screen = next
        }
    }

    fun openCamera() {
        scan = Scan(Bundled.shades)
        screen = Screen.Camera()
    }

    fun analyse(photo: Uri) = work {
        val bitmap = decodePhoto(ImageDecoder.createSource(app.contentResolver, photo))
        screenFor(skinTone.value.estimate(bitmap), Bundled.shades)
    }

    fun selfTest() = work {
        Screen.Tested(runSelfTest(app) { path -> app.assets.open(path).use { it.readBytes() } })
    }

    fun saveResults(file: Uri) {
        val tested = screen as? Screen.Tested ?: return
        work {
            val stream = checkNotNull(app.contentResolver.openOutputStream(file))
            stream.use { it.write(tested.results.toJson().encodeToByteArray()) }
            tested
        }
    }

    override fun onCleared() {
        worker.execute { if (skinTone.isInitialized()) skinTone.value.close() }
        worker.shutdown()
    }

    private fun work(task: () -> Screen) {
        screen = Screen.Working
        worker.execute {
            val next = attempt(task)
            app.mainExecutor.execute { if (next != null) screen = next }
        }
    }
}

private fun attempt(task: () -> Screen?): Screen? =
    runCatching(task).getOrElse { Screen.Failed(it.message ?: it.toString()) }
