// Signatures: developer.apple.com/documentation/imageio.

@_exported import CoreGraphics

/// The raw values are EXIF's.
@frozen public enum CGImagePropertyOrientation: UInt32, Sendable {
  case up = 1
  case upMirrored, down, downMirrored, leftMirrored, right, rightMirrored, left
}
