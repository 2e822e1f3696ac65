// Gives the frames that frames.py wrote to SkinToneKit, in the buffers that cameras give.

import CoreVideo
import Foundation
import ImageIO
import SkinToneKit

private func image(rgb: Data, width: Int) -> CGImage {
  CGImage(
    width: width, height: rgb.count / 3 / width, bitsPerComponent: 8, bitsPerPixel: 24,
    bytesPerRow: width * 3, space: CGColorSpace(name: CGColorSpace.sRGB)!, bitmapInfo: [],
    provider: CGDataProvider(data: rgb as CFData)!, decode: nil, shouldInterpolate: false,
    intent: .defaultIntent)!
}

private func emptyBuffer(_ width: Int, _ height: Int, _ format: OSType) -> CVPixelBuffer {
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

private func outcome(_ index: Int, _ line: Substring, _ skinTone: SkinTone) async throws -> Outcome
{
  let parts = line.components(separatedBy: "|").map { $0.split(separator: " ").map(String.init) }
  let (words, known, eyes) = (parts[0], parts[1].map { Double($0)! }, parts[2].map { Double($0)! })
  let (encoding, width, height) = (words[0], Int(words[1])!, Int(words[2])!)
  let orientation = CGImagePropertyOrientation(rawValue: UInt32(words[3])!)!
  let data = try contents(of: "frame-\(index).bin")
  let reference = try known.first.map { x in
    try Reference(
      x: x, y: known[1], width: known[2], height: known[3],
      lab: Lab(l: known[4], a: known[5], b: known[6]))
  }
  if !eyes.isEmpty {
    do {
      let estimate = try await SkinTone().estimate(  // this one finds its models in the caches
        image: image(rgb: data, width: width), leftEye: CGPoint(x: eyes[0], y: eyes[1]),
        rightEye: CGPoint(x: eyes[2], y: eyes[3]), reference: reference)
      return .success(estimate)
    } catch let refusal as Refusal {
      return .failure(refusal)
    }
  }
  if encoding == "rgb" {
    return try await skinTone.estimate(
      image: image(rgb: data, width: width), orientation: orientation, reference: reference)
  }
  let buffer =
    encoding.contains("-")
    ? planarBuffer(Array(data), width, height, encoding)
    : bgraBuffer(Array(data), width, height, p3: encoding == "p3")
  return try skinTone.estimate(pixelBuffer: buffer, orientation: orientation, reference: reference)
}

func frameAnswers(_ skinTone: SkinTone) async throws -> [String] {
  var answers: [String] = []
  let lines = try String(contentsOfFile: "frames.txt", encoding: .utf8).split(separator: "\n")
  for (index, line) in lines.enumerated() {
    switch try await outcome(index, line, skinTone) {
    case .failure(let refusal):
      answers.append(#"{"reason": "\#(refusal.rawValue)"}"#)
    case .success(let result):
      let fields: [String: Any] = [
        "eyes": [result.eyes.left, result.eyes.right].map { [$0.x, $0.y] },
        "faces_found": result.facesFound,
        "lab": [result.lab.l, result.lab.a, result.lab.b],
        "advice": result.advice.map(\.rawValue),
        "ranking": skinTone.rank(result, shades: Bundled.shades).matches.map(\.index),
      ]
      answers.append("{" + fields.map { "\"\($0)\": \($1)" }.joined(separator: ", ") + "}")
    }
  }
  return answers
}

/// What is thrown for a format that is not read, and for a buffer that names no matrix.
func bufferErrors(_ skinTone: SkinTone) -> [String] {
  [kCVPixelFormatType_32ARGB, kCVPixelFormatType_420YpCbCr8BiPlanarFullRange].map { format in
    do {
      return "\(try skinTone.estimate(pixelBuffer: emptyBuffer(8, 8, format)))"
    } catch {
      return error.localizedDescription
    }
  }
}
