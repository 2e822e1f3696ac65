package skintone.demo

import androidx.camera.core.CameraSelector
import androidx.camera.core.ImageCapture
import androidx.camera.core.ImageCaptureException
import androidx.camera.view.CameraController
import androidx.camera.view.LifecycleCameraController
import androidx.camera.view.PreviewView
import androidx.compose.foundation.layout.Box
import androidx.compose.foundation.layout.fillMaxSize
import androidx.compose.foundation.layout.padding
import androidx.compose.foundation.layout.safeDrawingPadding
import androidx.compose.material3.Button
import androidx.compose.material3.Text
import androidx.compose.runtime.Composable
import androidx.compose.runtime.DisposableEffect
import androidx.compose.runtime.getValue
import androidx.compose.runtime.mutableStateOf
import androidx.compose.runtime.remember
import androidx.compose.runtime.setValue
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.platform.LocalContext
import androidx.compose.ui.res.stringResource
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.unit.dp
import androidx.compose.ui.viewinterop.AndroidView
import androidx.lifecycle.compose.LocalLifecycleOwner
import java.io.ByteArrayOutputStream

/** The front camera. The photo comes back as JPEG bytes, and never reaches the gallery. */
@Composable
fun CameraView(onPhoto: (ByteArray) -> Unit, onFailure: (String) -> Unit) {
    val context = LocalContext.current
    val owner = LocalLifecycleOwner.current
    val camera = remember { LifecycleCameraController(context) }
    var ready by remember { mutableStateOf(false) }
    DisposableEffect(owner) {
        camera.setEnabledUseCases(CameraController.IMAGE_CAPTURE)
        var shown = true
        val starting = camera.initializationFuture
        starting.addListener({
            if (!shown) return@addListener // the user went back before the camera was ready
            runCatching {
                starting.get()
                camera.cameraSelector = CameraSelector.DEFAULT_FRONT_CAMERA
                camera.bindToLifecycle(owner)
                ready = true
            }.onFailure { onFailure(it.message ?: it.toString()) }
        }, context.mainExecutor)
        onDispose {
            shown = false
            camera.unbind()
        }
    }

    fun takePhoto() {
        ready = false
        val jpeg = ByteArrayOutputStream()
        val callback = object : ImageCapture.OnImageSavedCallback {
            override fun onImageSaved(outputFileResults: ImageCapture.OutputFileResults) =
                onPhoto(jpeg.toByteArray())

            override fun onError(exception: ImageCaptureException) =
                onFailure(exception.message ?: exception.toString())
        }
        val destination = ImageCapture.OutputFileOptions.Builder(jpeg).build()
        camera.takePicture(destination, context.mainExecutor, callback)
    }

    val label = stringResource(R.string.preview)
    Box(Modifier.fillMaxSize(), Alignment.BottomCenter) {
        AndroidView(
            factory = { PreviewView(it).apply { controller = camera } },
            modifier = Modifier.fillMaxSize().semantics { contentDescription = label }
        )
        Button({ takePhoto() }, Modifier.safeDrawingPadding().padding(24.dp), enabled = ready) {
            Text(stringResource(R.string.shutter))
        }
    }
}
