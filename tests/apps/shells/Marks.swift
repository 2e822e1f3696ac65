// Gives the frames of marks.py to each of its models, in their bundle's folder.

import BoxesSDK
@_spi(StandIn) import CoreML
import CoreVideo
@_spi(StandIn) import CryptoKit
import Foundation
import ImageIO

private let grid = 12

private struct Photo {
  let data: Data
  let encoding: String
  let columns, rows: Int
  let orientation: CGImagePropertyOrientation
  var width: Int { orientation.rawValue > 4 ? rows : columns }
  var height: Int { columns * rows / width }

  init(_ index: Int, _ line: Substring) throws {
    let words = line.components(separatedBy: " ")
    data = try contents(of: "frame-\(index).bin")
    (encoding, columns, rows) = (words[0], Int(words[1])!, Int(words[2])!)
    orientation = CGImagePropertyOrientation(rawValue: UInt32(words[3])!)!
  }

  func give<Answer: Sendable>(
    _ ofImage: (CGImage, CGImagePropertyOrientation) async throws -> Answer,
    _ ofBuffer: (CVPixelBuffer, CGImagePropertyOrientation) throws -> Answer
  ) async throws -> Answer {
    if encoding == "rgb" { return try await ofImage(image(rgb: data, width: columns), orientation) }
    return try ofBuffer(pixelBuffer(data, columns, rows, encoding), orientation)
  }
}

private func edges(_ box: CGRect) -> [Any] { [box.minX, box.minY, box.maxX, box.maxY] }

private func json(_ region: CGRect, _ numbers: [Any], _ labels: [String] = []) -> String {
  #"{"region": \#(edges(region)), "numbers": \#(numbers), "labels": \#(labels)}"#
}

private func json(_ region: CGRect, _ found: [Detection]) -> String {
  json(region, found.flatMap { [$0.classIndex, $0.score] + edges($0.box) }, found.map(\.label))
}

private func json(_ region: CGRect, _ found: [Keypoint]) -> String {
  let numbers = found.flatMap { [$0.confidence, $0.point.x, $0.point.y] as [Any] }
  return json(region, numbers, found.map(\.label))
}

private func levels(_ picture: CGImage) -> [UInt8] {
  let (width, height) = (picture.width, picture.height)
  var bgra = [UInt8](repeating: 0, count: width * height * 4)
  bgra.withUnsafeMutableBytes {
    CGContext(
      data: $0.baseAddress, width: width, height: height, bitsPerComponent: 8,
      bytesPerRow: width * 4, space: CGColorSpace(name: CGColorSpace.sRGB)!,
      bitmapInfo: CGImageAlphaInfo.noneSkipFirst.rawValue | CGBitmapInfo.byteOrder32Little.rawValue
    )!.draw(picture, in: CGRect(x: 0, y: 0, width: width, height: height))
  }
  return (0..<width * height).flatMap { bgra[4 * $0..<4 * $0 + 3].reversed() }
}

/// The C library's outputs all come as floats' bits.
private func standIn(_ name: String) throws -> (MLModelDescription, MLModel.Function) {
  let ports = try JSONDecoder().decode(MLModelDescription.self, from: contents(of: "\(name).json"))
  let model = liteRT("app/models/\(name).tflite")
  func run(_ inputs: [String: [Float]]) -> [String: [Float]] {
    var outputs = model(inputs)
    for key in ["classes", "class_mask"] {
      outputs[key] = outputs[key]?.map { Float($0.bitPattern) }
    }
    return outputs
  }
  return (ports, run)
}

private func answers() async throws -> [String] {
  let (boxes, nearBoxes) = try await (BoxesRunner(), NearBoxesRunner())
  let (points, nearPoints) = try await (PointsRunner(), NearPointsRunner())
  let (kind, parts, copy) = try await (KindRunner(), PartsRunner(), CopyRunner())
  var answers: [String] = []
  let lines = try String(contentsOfFile: "frames.txt", encoding: .utf8).split(separator: "\n")
  for photo in try lines.enumerated().map(Photo.init) {
    let all = try await photo.give(
      { try await boxes.predict(image: $0, orientation: $1) }, boxes.predict)
    let near = try await photo.give(
      { try await nearBoxes.predict(image: $0, orientation: $1) }, nearBoxes.predict)
    let spots = try await photo.give(
      { try await points.predict(image: $0, orientation: $1) }, points.predict)
    let nearSpots = try await photo.give(
      { try await nearPoints.predict(image: $0, orientation: $1) }, nearPoints.predict)
    let scored = try await photo.give(
      { try await kind.predict(image: $0, orientation: $1) }, kind.predict)
    let parsed = try await photo.give(
      { try await parts.predict(image: $0, orientation: $1) }, parts.predict)
    let copied = try await photo.give(
      { try await copy.predict(image: $0, orientation: $1) }, copy.predict)
    let scores = scored.top.flatMap { [$0.classIndex, $0.score] as [Any] }
    let classes = (0..<grid * grid).map { (cell: Int) -> Int in
      let (x, y) = (cell % grid * photo.width / grid, cell / grid * photo.height / grid)
      return parsed.mask.classAt(x: CGFloat(x) + 0.5, y: CGFloat(y) + 0.5)
    }
    let fields = [
      "Boxes": json(all.region, all.boxes),
      "NearBoxes": json(near.region, near.boxes),
      "Points": json(spots.region, spots.points),
      "NearPoints": json(nearSpots.region, nearSpots.points),
      "Kind": json(scored.region, scores + scored.probabilities, scored.top.map(\.label)),
      "Parts": json(parsed.region, classes),
      "Copy": json(copied.region, levels(copied.picture)),
    ]
    answers.append("{" + fields.map { "\"\($0)\": \($1)" }.joined(separator: ", ") + "}")
  }
  return answers
}

@main
struct Marks {
  static func main() async throws {
    MLModel.standIn = standIn
    SHA256.standIn = sha256sum
    let text = try await answers().joined(separator: "\n")
    try Data(text.utf8).write(to: URL(fileURLWithPath: "answers.txt"))
  }
}
