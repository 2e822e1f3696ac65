// Signatures: developer.apple.com/documentation/coregraphics.
// It holds 8-bit sRGB only, and draws without scaling or converting colours.

@_exported import AppleFoundation

public final class CGColorSpace: Sendable {
  nonisolated(unsafe) public static let sRGB: CFString = "kCGColorSpaceSRGB"

  public init?(name: CFString) {
    guard name == Self.sRGB else { return nil }
  }
}

public enum CGImageAlphaInfo: UInt32, Sendable {
  case none = 0
  case noneSkipFirst = 6
}

public struct CGBitmapInfo: OptionSet, Sendable {
  public static let byteOrder32Little = Self(rawValue: 2 << 12)
  public let rawValue: UInt32

  public init(rawValue: UInt32) { self.rawValue = rawValue }
}

public enum CGColorRenderingIntent: Int32, Sendable {
  case defaultIntent
}

public final class CGDataProvider {
  let bytes: [UInt8]

  public init?(data: CFData) { bytes = Array(data as Data) }
}

public final class CGImage: Sendable {
  public let width: Int
  public let height: Int
  private let bytes: [UInt8]
  private let bytesPerRow: Int

  public init?(
    width: Int, height: Int, bitsPerComponent: Int, bitsPerPixel: Int, bytesPerRow: Int,
    space: CGColorSpace, bitmapInfo: CGBitmapInfo, provider: CGDataProvider,
    decode: UnsafePointer<CGFloat>?, shouldInterpolate: Bool, intent: CGColorRenderingIntent
  ) {
    guard bitmapInfo.rawValue == CGImageAlphaInfo.none.rawValue, bitsPerComponent == 8,
      bitsPerPixel == 24, bytesPerRow >= width * 3, provider.bytes.count >= bytesPerRow * height
    else { return nil }
    (self.width, self.height, self.bytesPerRow) = (width, height, bytesPerRow)
    bytes = provider.bytes
  }

  /// As blue, green and red.
  func copyPixel(x: Int, y: Int, to target: UnsafeMutableRawPointer) {
    for channel in 0..<3 {
      let level = bytes[y * bytesPerRow + x * 3 + channel]
      target.storeBytes(of: level, toByteOffset: 2 - channel, as: UInt8.self)
    }
  }
}

public final class CGContext {
  private let data: UnsafeMutableRawPointer
  private let bounds: CGRect
  private let bytesPerRow: Int

  public init?(
    data: UnsafeMutableRawPointer?, width: Int, height: Int, bitsPerComponent: Int,
    bytesPerRow: Int, space: CGColorSpace, bitmapInfo: UInt32
  ) {
    // Core Graphics has no context of three bytes a pixel.
    let bgrx = CGImageAlphaInfo.noneSkipFirst.rawValue | CGBitmapInfo.byteOrder32Little.rawValue
    guard let data, bitsPerComponent == 8, bytesPerRow >= width * 4,
      bitmapInfo == bgrx
    else { return nil }
    (self.data, self.bytesPerRow) = (data, bytesPerRow)
    bounds = CGRect(x: 0, y: 0, width: width, height: height)
  }

  /// `rect` is measured from the bottom left, and the memory starts with the top row.
  public func draw(_ image: CGImage, in rect: CGRect, byTiling: Bool = false) {
    precondition(rect.size == CGSize(width: image.width, height: image.height) && !byTiling)
    precondition(bounds.contains(rect))
    let corner = data + Int(bounds.height - rect.maxY) * bytesPerRow + Int(rect.minX) * 4
    for y in 0..<image.height {
      for x in 0..<image.width { image.copyPixel(x: x, y: y, to: corner + y * bytesPerRow + x * 4) }
    }
  }
}
