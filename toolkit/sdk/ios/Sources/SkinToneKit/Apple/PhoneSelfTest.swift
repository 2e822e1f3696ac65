import CoreGraphics
import Foundation

extension SkinTone {
  /// Runs every model's reference cases on each accelerator, which takes some seconds. `cases` is
  /// the bundle's `verify` folder.
  public static func selfTest(cases: URL) async throws -> Results {
    try await testDevice(
      cases: { try Data(contentsOf: cases.appendingPathComponent($0)) }, route: imageRoute)
  }

  /// Tests the skin model alone, on `inputs`, the bundle's `verify/inputs.npy`.
  public static func selfTest(inputs: URL) async throws -> Results {
    try await testDevice(
      files: [Packaged.skinTone], cases: { _ in try Data(contentsOf: inputs) }, route: imageRoute)
  }
}

private func imageRoute(rgb: [UInt8]) throws -> [UInt8] {
  guard let provider = CGDataProvider(data: Data(rgb) as CFData),
    let srgb = CGColorSpace(name: CGColorSpace.sRGB),
    let image = CGImage(
      width: Rules.size, height: Rules.size, bitsPerComponent: 8, bitsPerPixel: 24,
      bytesPerRow: Rules.size * 3, space: srgb,
      bitmapInfo: CGBitmapInfo(rawValue: CGImageAlphaInfo.none.rawValue), provider: provider,
      decode: nil, shouldInterpolate: false, intent: .defaultIntent)
  else { throw ModelError("Core Graphics cannot hold a reference case.") }
  var crop = [UInt8](repeating: 0, count: rgb.count)
  try Canvas().read(image) { $0.align(Rules.cropEyes, into: &crop) }
  return crop
}
