import CoreVideo
import ImageIO

/// A closure for pictures of any layout. A closure itself cannot be generic.
protocol PictureWork {
  associatedtype Answer
  func run(_ picture: Picture<some Pixels>) throws -> Answer
}

/// Reads the buffer in place.
func readPixels<Work: PictureWork>(
  _ buffer: CVPixelBuffer, orientation: CGImagePropertyOrientation, with work: Work
) throws -> Work.Answer {
  guard CVPixelBufferLockBaseAddress(buffer, .readOnly) == kCVReturnSuccess else {
    throw ModelError("Core Video could not lock the pixel buffer.")
  }
  defer { CVPixelBufferUnlockBaseAddress(buffer, .readOnly) }

  func picture<Stored: Pixels>(_ pixels: Stored) -> Picture<Stored> {
    let primaries = attachment(kCVImageBufferColorPrimariesKey, of: buffer)
    return Picture(
      pixels: pixels, columns: CVPixelBufferGetWidth(buffer),
      rows: CVPixelBufferGetHeight(buffer), orientation: orientation.rawValue,
      isDisplayP3: primaries == kCVImageBufferColorPrimaries_P3_D65 as String)
  }

  let format = CVPixelBufferGetPixelFormatType(buffer)
  let videoRange = format == kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange
  if format == kCVPixelFormatType_32BGRA {
    let only = try plane(CVPixelBufferGetBaseAddress(buffer), CVPixelBufferGetBytesPerRow(buffer))
    return try work.run(picture(BGRAPixels(plane: only)))
  }
  guard videoRange || format == kCVPixelFormatType_420YpCbCr8BiPlanarFullRange else {
    throw ModelError(
      "The pixel format \(format) cannot be read. Ask the camera for 32BGRA or 420YpCbCr8BiPlanar."
    )
  }
  let planes = try [0, 1].map { (index: Int) in
    try plane(
      CVPixelBufferGetBaseAddressOfPlane(buffer, index),
      CVPixelBufferGetBytesPerRowOfPlane(buffer, index))
  }
  let pixels = YCbCrPixels(
    luma: planes[0], chroma: planes[1], matrix: try matrix(of: buffer), videoRange: videoRange)
  return try work.run(picture(pixels))
}

private func plane(_ start: UnsafeMutableRawPointer?, _ bytesPerRow: Int) throws -> Plane {
  guard let start else { throw ModelError("The pixel buffer's memory cannot be read.") }
  return Plane(start: start, bytesPerRow: bytesPerRow)
}

/// A guess would shift every colour, so there is no default.
private func matrix(of buffer: CVPixelBuffer) throws -> YCbCrPixels.Matrix {
  let name = attachment(kCVImageBufferYCbCrMatrixKey, of: buffer)
  if name == kCVImageBufferYCbCrMatrix_ITU_R_601_4 as String { return YCbCrPixels.bt601 }
  if name == kCVImageBufferYCbCrMatrix_ITU_R_709_2 as String { return YCbCrPixels.bt709 }
  throw ModelError(
    "The pixel buffer's kCVImageBufferYCbCrMatrixKey is \(name ?? "missing"), and it must be "
      + "ITU_R_601_4 or ITU_R_709_2. Attach the right one, or give 32BGRA.")
}

private func attachment(_ key: CFString, of buffer: CVPixelBuffer) -> String? {
  CVBufferCopyAttachment(buffer, key, nil) as? String
}
