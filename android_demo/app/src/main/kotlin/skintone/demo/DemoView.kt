package skintone.demo

import android.Manifest
import androidx.activity.compose.BackHandler
import androidx.activity.compose.rememberLauncherForActivityResult
import androidx.activity.result.PickVisualMediaRequest
import androidx.activity.result.contract.ActivityResultContracts.CreateDocument
import androidx.activity.result.contract.ActivityResultContracts.PickVisualMedia
import androidx.activity.result.contract.ActivityResultContracts.RequestPermission
import androidx.compose.foundation.layout.Arrangement
import androidx.compose.foundation.layout.Column
import androidx.compose.foundation.layout.padding
import androidx.compose.foundation.layout.safeDrawingPadding
import androidx.compose.foundation.rememberScrollState
import androidx.compose.foundation.verticalScroll
import androidx.compose.material3.Button
import androidx.compose.material3.CircularProgressIndicator
import androidx.compose.material3.OutlinedButton
import androidx.compose.material3.Text
import androidx.compose.material3.TextButton
import androidx.compose.runtime.Composable
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.res.stringResource
import androidx.compose.ui.semantics.LiveRegionMode
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.liveRegion
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.unit.dp
import skintone.demo.core.Screen

@Composable
fun DemoView(model: DemoViewModel) {
    val permission = rememberLauncherForActivityResult(RequestPermission()) { granted ->
        if (granted) model.openCamera() else model.screen = Screen.CameraDenied
    }
    val picker = rememberLauncherForActivityResult(PickVisualMedia()) { photo ->
        if (photo != null) model.analyse(photo)
    }
    val saver = rememberLauncherForActivityResult(CreateDocument("application/json")) { file ->
        if (file != null) model.saveResults(file)
    }
    val screen = model.screen
    if (screen is Screen.Camera) {
        BackHandler { model.screen = Screen.Start }
        CameraView(screen, model)
    } else {
        Column(
            Modifier.safeDrawingPadding().verticalScroll(rememberScrollState()).padding(24.dp),
            Arrangement.spacedBy(12.dp),
            Alignment.CenterHorizontally
        ) {
            Outcome(model, onSave = { saver.launch("results.json") })
            val idle = model.screen != Screen.Working
            Button({ permission.launch(Manifest.permission.CAMERA) }, enabled = idle) {
                Text(stringResource(R.string.take_selfie))
            }
            val photos = PickVisualMediaRequest(PickVisualMedia.ImageOnly)
            OutlinedButton({ picker.launch(photos) }, enabled = idle) {
                Text(stringResource(R.string.pick_photo))
            }
            if (model.canSelfTest) {
                TextButton(model::selfTest, enabled = idle) {
                    Text(stringResource(R.string.self_test))
                }
            }
        }
    }
}

@Composable
private fun Outcome(model: DemoViewModel, onSave: () -> Unit) {
    when (val screen = model.screen) {
        Screen.Start, is Screen.Camera -> Text(stringResource(R.string.welcome))

        Screen.CameraDenied -> Notice(stringResource(R.string.camera_denied))

        is Screen.Refused -> Notice(screen.reason.message)

        is Screen.Failed -> Notice(stringResource(R.string.failed, screen.reason))

        is Screen.Colour -> ColourView(screen) { model.screen = it }

        Screen.Working -> {
            val label = stringResource(R.string.working)
            CircularProgressIndicator(Modifier.semantics { contentDescription = label })
        }

        is Screen.Tested -> {
            Notice(screen.results.summary())
            Text(stringResource(R.string.judge))
            Button(onSave) { Text(stringResource(R.string.save_results)) }
        }
    }
}

/** Text that a screen reader speaks when it appears. */
@Composable
fun Notice(text: String) = Text(text, Modifier.semantics { liveRegion = LiveRegionMode.Polite })
