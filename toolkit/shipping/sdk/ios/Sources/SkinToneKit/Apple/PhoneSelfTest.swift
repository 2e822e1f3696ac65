import CoreGraphics
import Foundation

extension SkinTone {
  /// Runs `inputs`, the bundle's `verify/inputs.npy`, on each accelerator. Takes some seconds.
  public static func selfTest(inputs: URL) async throws -> Results {
    try await testDevice(routes: photoRoutes(picture: image)) { _ in try Data(contentsOf: inputs) }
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
