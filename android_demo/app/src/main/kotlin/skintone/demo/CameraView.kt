package skintone.demo

import androidx.camera.core.CameraSelector
import androidx.camera.view.CameraController
import androidx.camera.view.LifecycleCameraController
import androidx.camera.view.PreviewView
import androidx.compose.foundation.layout.Arrangement
import androidx.compose.foundation.layout.Box
import androidx.compose.foundation.layout.Column
import androidx.compose.foundation.layout.fillMaxSize
import androidx.compose.foundation.layout.fillMaxWidth
import androidx.compose.foundation.layout.padding
import androidx.compose.foundation.layout.safeDrawingPadding
import androidx.compose.material3.Button
import androidx.compose.material3.Card
import androidx.compose.material3.Text
import androidx.compose.runtime.Composable
import androidx.compose.runtime.DisposableEffect
import androidx.compose.runtime.remember
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.platform.LocalContext
import androidx.compose.ui.res.stringResource
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.unit.dp
import androidx.compose.ui.viewinterop.AndroidView
import androidx.lifecycle.compose.LocalLifecycleOwner
import skintone.demo.core.Screen

/** The live front camera, with advice over it. No frame is stored. */
@Composable
fun CameraView(screen: Screen.Camera, model: DemoViewModel) {
    val context = LocalContext.current
    val owner = LocalLifecycleOwner.current
    val camera = remember { LifecycleCameraController(context) }
    DisposableEffect(owner) {
        camera.setEnabledUseCases(CameraController.IMAGE_ANALYSIS)
        camera.setImageAnalysisAnalyzer(model.worker, model.analyzer)
        var shown = true
        val starting = camera.initializationFuture
        starting.addListener({
            if (!shown) return@addListener // the user went back before the camera was ready
            runCatching {
                starting.get()
                camera.cameraSelector = CameraSelector.DEFAULT_FRONT_CAMERA
                camera.bindToLifecycle(owner)
            }.onFailure { model.screen = Screen.Failed(it.message ?: it.toString()) }
        }, context.mainExecutor)
        onDispose {
            shown = false
            camera.clearImageAnalysisAnalyzer()
            camera.unbind()
        }
    }

    val label = stringResource(R.string.preview)
    Box(Modifier.fillMaxSize(), Alignment.BottomCenter) {
        AndroidView(
            factory = { PreviewView(it).apply { controller = camera } },
            modifier = Modifier.fillMaxSize().semantics { contentDescription = label }
        )
        Card(Modifier.safeDrawingPadding().padding(24.dp)) {
            Guidance(screen) { model.screen = it }
        }
    }
}

@Composable
private fun Guidance(screen: Screen.Camera, onTake: (Screen.Colour) -> Unit) {
    Column(
        Modifier.fillMaxWidth().padding(16.dp),
        Arrangement.spacedBy(12.dp),
        Alignment.CenterHorizontally
    ) {
        Notice(
            when {
                screen.severalFaces -> stringResource(R.string.one_face)
                screen.advice.isNotEmpty() -> screen.advice.joinToString("\n")
                screen.soFar?.framesDisagree == true -> stringResource(R.string.disagree)
                else -> stringResource(R.string.measuring)
            }
        )
        Button({ screen.soFar?.let(onTake) }, enabled = screen.soFar != null) {
            Text(stringResource(R.string.finish_now))
        }
    }
}
