// swift-tools-version:5.9

import PackageDescription

// The core builds anywhere; the rest needs Core ML.
#if os(macOS)
  let excluded: [String] = []
#else
  let excluded = ["Apple"]
#endif

let package = Package(
  name: "SkinToneKit",
  platforms: [.iOS(.v16), .macOS(.v13)],
  products: [.library(name: "SkinToneKit", targets: ["SkinToneKit"])],
  targets: [
    // Copied, not processed: the app then holds the very file that was checked.
    .target(name: "SkinToneKit", exclude: excluded, resources: [.copy("Model")])
  ]
)
