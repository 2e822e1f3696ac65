import Foundation
import ImageIO

/// An upright image. It keeps its colour profile, which `SkinTone` converts to sRGB.
func decodePhoto(_ file: Data) throws -> CGImage {
  let options: [CFString: Any] = [
    kCGImageSourceCreateThumbnailFromImageAlways: true,
    kCGImageSourceCreateThumbnailWithTransform: true,  // applies EXIF
    kCGImageSourceThumbnailMaxPixelSize: 2048,
  ]
  guard let source = CGImageSourceCreateWithData(file as CFData, nil),
    let photo = CGImageSourceCreateThumbnailAtIndex(
      source, CGImageSourceGetPrimaryImageIndex(source), options as CFDictionary)
  else { throw CocoaError(.fileReadCorruptFile) }
  return photo
}
