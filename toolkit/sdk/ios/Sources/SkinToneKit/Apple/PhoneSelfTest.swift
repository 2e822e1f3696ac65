import CoreGraphics
import Foundation

extension SkinTone {
  /// Runs every model's reference cases on each accelerator, which takes some seconds. `cases` is
  /// the bundle's `verify` folder.
  public static func selfTest(cases: URL) async throws -> Results {
    try await testDevice(routes: imageRoutes()) {
      try Data(contentsOf: cases.appendingPathComponent($0))
    }
  }

  /// Tests the skin model alone, on `inputs`, the bundle's `verify/inputs.npy`.
  public static func selfTest(inputs: URL) async throws -> Results {
    try await testDevice(routes: imageRoutes(), files: [Packaged.skinTone]) { _ in
      try Data(contentsOf: inputs)
    }
  }
}

private func imageRoutes() -> [String: Route] {
  let canvas = Canvas()
  return photoRoutes { rgb, crop in
    try canvas.read(image(rgb: rgb)) { $0.align(Rules.cropEyes, into: &crop) }
  }
}

private func image(rgb: Data) throws -> CGImage {
  guard let provider = CGDataProvider(data: rgb as CFData),
    let srgb = CGColorSpace(name: CGColorSpace.sRGB),
    let image = CGImage(
      width: Rules.size, height: Rules.size, bitsPerComponent: 8, bitsPerPixel: 24,
      bytesPerRow: Rules.size * 3, space: srgb,
      bitmapInfo: CGBitmapInfo(rawValue: CGImageAlphaInfo.none.rawValue), provider: provider,
      decode: nil, shouldInterpolate: false, intent: .defaultIntent)
  else { throw ModelError("Core Graphics cannot hold a reference case.") }
  return image
}
