// Gives the frames that frames.py wrote to SkinToneKit, in the buffers that cameras give.

import CoreVideo
import Foundation
import ImageIO
import SkinToneKit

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
  let follows = words[6] == "true"
  if encoding == "rgb", !follows {
    return try await skinTone.estimate(
      image: image(rgb: data, width: width), orientation: orientation, reference: reference)
  }
  let buffer = pixelBuffer(data, width, height, encoding)
  if follows {
    return try skinTone.follow(pixelBuffer: buffer, orientation: orientation, reference: reference)
  }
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
      var fields: [String: Any] = [
        "eyes": [result.eyes.left, result.eyes.right].map { [$0.x, $0.y] },
        "faces_found": result.facesFound,
        "lab": [result.lab.l, result.lab.a, result.lab.b],
        "advice": result.advice.map(\.rawValue),
        "ranking": skinTone.rank(result, shades: Bundled.shades).matches.map(\.index),
      ]
      if result.person > 0 { fields["person"] = result.person }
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
