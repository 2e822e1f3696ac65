// The bytes that frames.py wrote, in the images and buffers that apps have.

import CoreVideo
import Foundation
import ImageIO

func image(rgb: Data, width: Int) -> CGImage {
  CGImage(
    width: width, height: rgb.count / 3 / width, bitsPerComponent: 8, bitsPerPixel: 24,
    bytesPerRow: width * 3, space: CGColorSpace(name: CGColorSpace.sRGB)!, bitmapInfo: [],
    provider: CGDataProvider(data: rgb as CFData)!, decode: nil, shouldInterpolate: false,
    intent: .defaultIntent)!
}

func emptyBuffer(_ width: Int, _ height: Int, _ format: OSType) -> CVPixelBuffer {
  var buffer: CVPixelBuffer?
  CVPixelBufferCreate(nil, width, height, format, nil, &buffer)
  return buffer!
}

private func bgraBuffer(_ rgb: [UInt8], _ width: Int, _ height: Int, p3: Bool) -> CVPixelBuffer {
  let buffer = emptyBuffer(width, height, kCVPixelFormatType_32BGRA)
  CVPixelBufferLockBaseAddress(buffer, [])
  defer { CVPixelBufferUnlockBaseAddress(buffer, []) }
  let bytes = CVPixelBufferGetBaseAddress(buffer)!.assumingMemoryBound(to: UInt8.self)
  let stride = CVPixelBufferGetBytesPerRow(buffer)
  for index in 0..<width * height {
    let pixel = bytes + (index / width * stride + index % width * 4)
    for channel in 0..<3 { pixel[2 - channel] = rgb[index * 3 + channel] }
  }
  let primaries =
    p3 ? kCVImageBufferColorPrimaries_P3_D65 : kCVImageBufferColorPrimaries_ITU_R_709_2
  CVBufferSetAttachment(buffer, kCVImageBufferColorPrimariesKey, primaries, .shouldPropagate)
  return buffer
}

private func planarBuffer(_ data: [UInt8], _ width: Int, _ height: Int, _ encoding: String)
  -> CVPixelBuffer
{
  let format =
    encoding.hasSuffix("video")
    ? kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange
    : kCVPixelFormatType_420YpCbCr8BiPlanarFullRange
  let buffer = emptyBuffer(width, height, format)
  CVPixelBufferLockBaseAddress(buffer, [])
  defer { CVPixelBufferUnlockBaseAddress(buffer, []) }
  var values = data.makeIterator()
  for (plane, offset) in [(0, 0), (1, 0), (1, 1)] {
    let start = CVPixelBufferGetBaseAddressOfPlane(buffer, plane)! + offset
    for row in 0..<(height + plane) / (plane + 1) {
      let line = start + row * CVPixelBufferGetBytesPerRowOfPlane(buffer, plane)
      for column in 0..<(width + plane) / (plane + 1) {
        (line + column * (plane + 1)).storeBytes(of: values.next()!, as: UInt8.self)
      }
    }
  }
  let matrix =
    encoding.hasPrefix("601")
    ? kCVImageBufferYCbCrMatrix_ITU_R_601_4 : kCVImageBufferYCbCrMatrix_ITU_R_709_2
  CVBufferSetAttachment(buffer, kCVImageBufferYCbCrMatrixKey, matrix, .shouldPropagate)
  return buffer
}

func pixelBuffer(_ data: Data, _ width: Int, _ height: Int, _ encoding: String) -> CVPixelBuffer {
  encoding.contains("-")
    ? planarBuffer(Array(data), width, height, encoding)
    : bgraBuffer(Array(data), width, height, p3: encoding == "p3")
}
