import CoreGraphics
import ImageIO

private let mostBytesKept = 1920 * 1440 * 4  // a camera's frame, but not a whole photo

/// Makes an image's pixels readable, in memory that the next frame uses again.
final class Canvas {
  private var bytes: [UInt8] = []

  func read<Answer>(
    _ image: CGImage, orientation: CGImagePropertyOrientation = .up,
    with use: (Picture<BGRAPixels>) throws -> Answer
  ) throws -> Answer {
    let (width, height) = (image.width, image.height)
    if bytes.count != width * height * 4 { bytes = Array(repeating: 0, count: width * height * 4) }
    defer { if bytes.count > mostBytesKept { bytes = [] } }
    return try bytes.withUnsafeMutableBytes { storage in
      let layout = CGImageAlphaInfo.noneSkipFirst.rawValue | CGBitmapInfo.byteOrder32Little.rawValue
      guard let start = storage.baseAddress, let srgb = CGColorSpace(name: CGColorSpace.sRGB),
        let context = CGContext(
          data: start, width: width, height: height, bitsPerComponent: 8, bytesPerRow: width * 4,
          space: srgb, bitmapInfo: layout)
      else { throw ModelError("Core Graphics cannot convert this image to sRGB.") }
      // Otherwise the last image would show through this one's transparent parts.
      storage.initializeMemory(as: UInt8.self, repeating: 0)
      // Drawing converts from the image's own colour space, such as Display P3, to sRGB.
      context.draw(image, in: CGRect(x: 0, y: 0, width: width, height: height))
      let pixels = BGRAPixels(plane: Plane(start: start, bytesPerRow: width * 4))
      return try use(
        Picture(pixels: pixels, columns: width, rows: height, orientation: orientation.rawValue))
    }
  }
}
