import CoreGraphics

extension CGImage: Picture {
  /// Drawing converts from the image's own colour space, such as Display P3, to sRGB.
  func rgbx(in region: Region) throws -> [UInt8] {
    let area = CGRect(x: region.left, y: region.top, width: region.width, height: region.height)
    var pixels = [UInt8](repeating: 0, count: region.width * region.height * 4)
    try pixels.withUnsafeMutableBytes { storage in
      guard let part = cropping(to: area), let srgb = CGColorSpace(name: CGColorSpace.sRGB),
        let context = CGContext(
          data: storage.baseAddress, width: region.width, height: region.height,
          bitsPerComponent: 8, bytesPerRow: region.width * 4, space: srgb,
          bitmapInfo: CGImageAlphaInfo.noneSkipLast.rawValue)
      else { throw ModelError("Core Graphics cannot convert this image to sRGB.") }
      context.draw(part, in: CGRect(origin: .zero, size: area.size))
    }
    return pixels
  }
}
