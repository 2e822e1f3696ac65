package sdk

import android.app.ActivityManager
import android.content.Context
import android.os.Build
import sdk.core.Accelerator
import sdk.core.AcceleratorAbsent
import sdk.core.Packaged
import sdk.core.PackagedFile
import sdk.core.Results
import sdk.core.Route
import sdk.core.SelfTest

private const val OPENGL_ES_3_1 = 0x30001 // the first with compute shaders

/** Runs [SelfTest] on this phone. */
internal fun testDevice(
    context: Context,
    route: Route? = null,
    files: List<PackagedFile> = Packaged.allFiles,
    cases: (String) -> ByteArray
): Results {
    val emulated = Build.HARDWARE in setOf("goldfish", "ranchu", "cutf_cvm", "gce_x86")
    val platform = Results.Platform(
        lane = "android",
        device = "${Build.MANUFACTURER} ${Build.MODEL}, Android ${Build.VERSION.RELEASE}",
        runtime = runtime(),
        execution = if (emulated) "emulated" else "device"
    )
    val test = SelfTest(platform, route, files, cases)
    fun contents(file: PackagedFile) = context.assets.open(file.name).use { it.readBytes() }
    return test.run(::contents) { file, accelerator ->
        try {
            loadEngine(context.assets, file, accelerator)
        } catch (error: Exception) {
            val lack = if (accelerator == Accelerator.CPU) null else whyNoGpu(context, emulated)
            throw lack?.let(::AcceleratorAbsent) ?: error
        }
    }
}

private fun whyNoGpu(context: Context, emulated: Boolean): String? {
    val device = context.getSystemService(ActivityManager::class.java).deviceConfigurationInfo
    return when {
        emulated -> "An emulator has no phone's GPU."
        device.reqGlEsVersion < OPENGL_ES_3_1 -> "Its GPU lacks OpenGL ES 3.1."
        else -> null
    }
}
