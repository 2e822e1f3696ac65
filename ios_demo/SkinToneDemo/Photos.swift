import Foundation
import ImageIO
import SkinToneKit
import Vision

/// One upright image, for finding the eyes and for cropping. It keeps its colour profile, which
/// `SkinTone` converts to sRGB.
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

/// The eyes of every face that has both inside the photo. Blocks.
func findEyes(in photo: CGImage) throws -> [Eyes] {
  let request = VNDetectFaceLandmarksRequest()
  #if targetEnvironment(simulator)
    request.usesCPUOnly = true  // otherwise Vision "could not create inference context"
  #endif
  try VNImageRequestHandler(cgImage: photo).perform([request])
  let frame = CGRect(x: 0, y: 0, width: photo.width, height: photo.height)

  func centre(of eye: VNFaceLandmarkRegion2D?) -> Point? {
    guard let outline = eye?.pointsInImage(imageSize: frame.size), !outline.isEmpty else {
      return nil
    }
    let x = outline.map(\.x).reduce(0, +) / CGFloat(outline.count)
    let y = outline.map(\.y).reduce(0, +) / CGFloat(outline.count)
    // Vision measures from the bottom left.
    return frame.contains(CGPoint(x: x, y: y)) ? Point(x: x, y: frame.height - y) : nil
  }

  return (request.results ?? []).compactMap { face in
    guard let left = centre(of: face.landmarks?.leftEye),
      let right = centre(of: face.landmarks?.rightEye)
    else { return nil }
    return Eyes(left: left, right: right)
  }
}
