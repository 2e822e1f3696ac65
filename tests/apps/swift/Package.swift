// swift-tools-version:5.9

import PackageDescription

// test_cores.py puts a bundle's package beside this one, and adds LiteRT and the demo's core.
let package = Package(
  name: "CoreTests",
  platforms: [.macOS(.v13)],
  dependencies: [.package(path: "../ios")],
  targets: [
    .target(name: "LiteRT"),
    .testTarget(
      name: "CoreTests", dependencies: ["LiteRT", .product(name: "SkinToneKit", package: "ios")]),
  ]
)
