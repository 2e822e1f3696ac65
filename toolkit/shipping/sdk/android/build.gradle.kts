import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.tasks.KotlinCompile

plugins {
    id("com.android.library")
}

// Version 9 of the Android plugin has Kotlin built in, and refuses the separate plugin.
if (extensions.findByName("kotlin") == null) apply(plugin = "org.jetbrains.kotlin.android")

// Building leaves the bundle as it was exported.
layout.buildDirectory.set(rootProject.layout.buildDirectory.dir(name))

android {
    namespace = "skintone.sdk"
    compileSdk = 36
    defaultConfig {
        minSdk = 24
        consumerProguardFiles("consumer-rules.pro")
    }
    compileOptions {
        sourceCompatibility = JavaVersion.VERSION_17
        targetCompatibility = JavaVersion.VERSION_17
    }
}

tasks.withType<KotlinCompile>().configureEach {
    compilerOptions.jvmTarget.set(JvmTarget.JVM_17)
}

dependencies {
    // The release that `toolkit check` runs. The GPU accelerator is a library of its own.
    for (library in listOf("litert", "litert-gpu")) {
        implementation("com.google.ai.edge.litert:$library:2.3.0") {
            // The model is an asset. Play's model downloads would add background services.
            exclude(group = "com.google.android.play")
        }
    }
}
