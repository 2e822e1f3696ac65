// What each task's outputs say of a photo. It follows the toolkit's predict/tasks.

import CoreGraphics
import Foundation

private let topClasses = 5

public struct ClassScore: Equatable, Sendable {
  public let classIndex: Int
  public let label: String
  public let score: Float
}

public struct Detection: Equatable, Sendable {
  public let classIndex: Int
  public let label: String
  public let score: Float
  /// Cut to the photo.
  public let box: CGRect
}

public struct Keypoint: Equatable, Sendable {
  public let label: String
  public let confidence: Float
  /// It may lie outside the photo.
  public let point: CGPoint
}

/// Each cell's class, row by row. The cells span `region` of the photo.
public struct ClassMask: Equatable, Sendable {
  public let classes: [Int32]
  public let width: Int
  public let region: CGRect
  public var height: Int { classes.count / width }

  /// The class at a point of the photo, or -1 where the model did not look.
  public func classAt(x: CGFloat, y: CGFloat) -> Int {
    let column = (x - region.minX) / region.width * CGFloat(width)
    let row = (y - region.minY) / region.height * CGFloat(height)
    let seen = (0..<CGFloat(width)).contains(column) && (0..<CGFloat(height)).contains(row)
    return seen ? Int(classes[Int(row) * width + Int(column)]) : -1
  }
}

extension Fit: PictureWork {}

extension Fitted {
  var region: CGRect { rectangle(origin, photo.minus(origin)) }

  func boxes(_ outputs: Tensors, _ labels: [String]) -> [Detection] {
    let corners = outputs.floats["boxes", default: []]
    func corner(_ index: Int) -> Point {
      let point = inPhoto(corners[2 * index], corners[2 * index + 1])
      return Point(x: min(max(point.x, 0), photo.x), y: min(max(point.y, 0), photo.y))
    }
    let found = outputs.floats["scores", default: []].enumerated().filter { $0.element > 0 }
    return found.map { slot, score in
      let index = Int(outputs.integers["classes", default: []][slot])
      let box = rectangle(corner(2 * slot), corner(2 * slot + 1))
      return Detection(classIndex: index, label: name(index, labels), score: score, box: box)
    }
  }

  func points(_ outputs: Tensors, _ labels: [String]) -> [Keypoint] {
    let places = outputs.floats["points", default: []]
    return outputs.floats["confidences", default: []].enumerated().map { index, confidence in
      let place = inPhoto(places[2 * index], places[2 * index + 1])
      let label = name(index, labels, or: "point")
      return Keypoint(label: label, confidence: confidence, point: CGPoint(x: place.x, y: place.y))
    }
  }
}

func softmax(_ logits: [Float]) -> [Float] {
  let highest = logits.max() ?? 0
  let likelihoods = logits.map { exp($0 - highest) }
  let total = likelihoods.reduce(0, +)
  return likelihoods.map { $0 / total }
}

func likeliest(_ probabilities: [Float], _ labels: [String]) -> [ClassScore] {
  probabilities.enumerated().sorted { $0.element > $1.element }.prefix(topClasses).map {
    ClassScore(classIndex: $0.offset, label: name($0.offset, labels), score: $0.element)
  }
}

func imageOfLevels(_ rgb: [Float], width: Int) throws -> CGImage {
  let bytes = Data(rgb.map { UInt8(min(max($0, 0), 255).rounded(.toNearestOrEven)) })
  guard let srgb = CGColorSpace(name: CGColorSpace.sRGB),
    let provider = CGDataProvider(data: bytes as CFData),
    let image = CGImage(
      width: width, height: rgb.count / 3 / width, bitsPerComponent: 8, bitsPerPixel: 24,
      bytesPerRow: width * 3, space: srgb, bitmapInfo: [], provider: provider, decode: nil,
      shouldInterpolate: true, intent: .defaultIntent)
  else { throw ModelError("Core Graphics could not make an image of the model's picture.") }
  return image
}

private func name(_ index: Int, _ labels: [String], or noun: String = "class") -> String {
  labels.indices.contains(index) ? labels[index] : "\(noun) \(index)"
}

private func rectangle(_ from: Point, _ to: Point) -> CGRect {
  CGRect(x: from.x, y: from.y, width: to.x - from.x, height: to.y - from.y)
}
