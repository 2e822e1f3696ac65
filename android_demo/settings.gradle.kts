pluginManagement {
    repositories {
        google()
        mavenCentral()
        gradlePluginPortal()
    }
}

dependencyResolutionManagement {
    repositories {
        google()
        mavenCentral()
    }
}

rootProject.name = "SkinToneDemo"
include(":app", ":skintone")

val sdk = file(providers.gradleProperty("bundle").get()).resolve("app/android")
require(sdk.isDirectory) { "$sdk does not exist. Export a bundle first, as README.md shows." }
project(":skintone").projectDir = sdk
