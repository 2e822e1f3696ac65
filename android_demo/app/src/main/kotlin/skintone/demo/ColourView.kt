package skintone.demo

import androidx.compose.foundation.background
import androidx.compose.foundation.layout.Arrangement
import androidx.compose.foundation.layout.Box
import androidx.compose.foundation.layout.Column
import androidx.compose.foundation.layout.Row
import androidx.compose.foundation.layout.fillMaxWidth
import androidx.compose.foundation.layout.height
import androidx.compose.foundation.layout.size
import androidx.compose.foundation.shape.CircleShape
import androidx.compose.material3.MaterialTheme
import androidx.compose.material3.Slider
import androidx.compose.material3.Text
import androidx.compose.material3.TextButton
import androidx.compose.runtime.Composable
import androidx.compose.runtime.CompositionLocalProvider
import androidx.compose.ui.Alignment
import androidx.compose.ui.Modifier
import androidx.compose.ui.graphics.Brush
import androidx.compose.ui.graphics.Color
import androidx.compose.ui.platform.LocalLayoutDirection
import androidx.compose.ui.res.stringResource
import androidx.compose.ui.semantics.contentDescription
import androidx.compose.ui.semantics.heading
import androidx.compose.ui.semantics.semantics
import androidx.compose.ui.semantics.stateDescription
import androidx.compose.ui.text.style.TextAlign
import androidx.compose.ui.unit.Dp
import androidx.compose.ui.unit.LayoutDirection
import androidx.compose.ui.unit.dp
import skintone.core.Bundled
import skintone.core.Lab
import skintone.core.Match
import skintone.core.Srgb
import skintone.demo.core.Screen

@Composable
fun ColourView(screen: Screen.Colour, onChange: (Screen.Colour) -> Unit) {
    val lab = screen.ranking.lab
    val reading = stringResource(R.string.lab, lab.l, lab.a, lab.b)
    screen.estimate.advice.forEach { Notice(it.message) }
    if (screen.severalFaces) Notice(stringResource(R.string.several_faces))
    if (screen.framesDisagree) Notice(stringResource(R.string.disagree))
    Heading(stringResource(R.string.your_colour))
    Swatch(lab, 160.dp)
    Text(reading)
    if (screen.estimate.uncertain) Notice(stringResource(R.string.uncertain))
    if (screen.showsSlider) {
        ColourSlider(screen, reading) { onChange(screen.copy(sliderPosition = it.toDouble())) }
    } else {
        TextButton({ onChange(screen.copy(sliderRequested = true)) }) {
            Text(stringResource(R.string.adjust))
        }
    }
    Shades(screen) { onChange(screen.copy(allShadesRequested = it)) }
}

@Composable
private fun Shades(screen: Screen.Colour, onListAll: (Boolean) -> Unit) {
    val (ranking, all) = screen.ranking to screen.allShadesRequested
    Heading(stringResource(R.string.best_shades))
    if (Bundled.WEB_COLOURS) Notice(stringResource(R.string.web_colours))
    when {
        screen.shades.isEmpty() -> Text(stringResource(R.string.no_shades))
        ranking.nothingClose -> Notice(stringResource(R.string.nothing_close))
    }
    Row(Modifier.fillMaxWidth(), Arrangement.spacedBy(12.dp)) {
        Choice(ranking.cooler, stringResource(R.string.cooler), Modifier.weight(1f))
        Choice(ranking.matches.firstOrNull(), stringResource(R.string.best), Modifier.weight(1f))
        Choice(ranking.warmer, stringResource(R.string.warmer), Modifier.weight(1f))
    }
    if (screen.shades.isNotEmpty()) {
        TextButton({ onListAll(!all) }) {
            Text(stringResource(if (all) R.string.nearest_shades else R.string.all_shades))
        }
    }
    for (match in screen.listed) {
        Row(Modifier.fillMaxWidth(), Arrangement.spacedBy(12.dp), Alignment.CenterVertically) {
            Swatch(match.shade.lab, 40.dp)
            Text(stringResource(R.string.match, match.shade.name, match.deltaE))
        }
    }
}

/** It keeps its place without a [match], so that the best stays in the middle. */
@Composable
private fun Choice(match: Match?, label: String, modifier: Modifier) {
    Column(modifier, Arrangement.spacedBy(4.dp), Alignment.CenterHorizontally) {
        if (match != null) {
            Text(label, style = MaterialTheme.typography.labelLarge)
            Swatch(match.shade.lab, 64.dp)
            Text(match.shade.name, textAlign = TextAlign.Center)
        }
    }
}

@Composable
private fun Swatch(lab: Lab, size: Dp) =
    Box(Modifier.size(size).background(lab.toSrgb().toColor(), CircleShape))

@Composable
private fun ColourSlider(screen: Screen.Colour, reading: String, onSlide: (Float) -> Unit) {
    val bar = Brush.horizontalGradient(screen.estimate.bar.map { it.toColor() })
    val label = stringResource(R.string.adjust)
    Box(Modifier.fillMaxWidth().height(40.dp).background(bar, CircleShape))
    // A gradient is not mirrored for right-to-left languages, so the slider must not be either.
    CompositionLocalProvider(LocalLayoutDirection provides LayoutDirection.Ltr) {
        Slider(
            value = screen.sliderPosition.toFloat(),
            onValueChange = { onSlide(it.coerceIn(-1f, 1f)) },
            valueRange = -1f..1f,
            modifier = Modifier.semantics {
                contentDescription = label
                stateDescription = reading
            }
        )
    }
}

@Composable
private fun Heading(text: String) =
    Text(text, Modifier.semantics { heading() }, style = MaterialTheme.typography.titleLarge)

private fun Srgb.toColor() = Color(red.toFloat(), green.toFloat(), blue.toFloat())
