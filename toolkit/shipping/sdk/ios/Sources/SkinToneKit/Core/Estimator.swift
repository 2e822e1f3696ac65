import Foundation

/// From a picture to an `Estimate`, on any engine.
struct Estimator {
  private let model: SkinToneModel

  init(engine: any Engine) {
    model = SkinToneModel(engine: engine)
  }

  /// The eyes may come in either order: detectors disagree on whose left is meant.
  func estimate(_ picture: any Picture, leftEye: Point, rightEye: Point) throws -> Estimate {
    let estimate = try unchecked(picture, leftEye: leftEye, rightEye: rightEye)
    guard estimate.outputs.byName.floats.values.joined().allSatisfy(\.isFinite) else {
      throw ModelError(
        "The model gave NaN or infinity. Use the CPU, and run the self-test on this phone.")
    }
    return estimate
  }

  func unchecked(_ picture: any Picture, leftEye: Point, rightEye: Point) throws -> Estimate {
    let inOrder = (leftEye.x, leftEye.y) <= (rightEye.x, rightEye.y)
    let (left, right) = inOrder ? (leftEye, rightEye) : (rightEye, leftEye)
    let distance = hypot(right.x - left.x, right.y - left.y)
    guard picture.holds(left), picture.holds(right), distance >= 2 else {
      throw ModelError(
        "The eyes at \(left) and \(right) do not fit a \(picture.width)x\(picture.height) "
          + "picture. Give two separate points in its pixels.")
    }
    let crop = try align(picture, leftEye: left, rightEye: right)
    return Estimate(
      outputs: try model.run(crop), advice: retakeAdvice(crop: crop, eyeDistance: distance))
  }
}

extension Picture {
  fileprivate func holds(_ point: Point) -> Bool {
    (0...Double(width)).contains(point.x) && (0...Double(height)).contains(point.y)
  }
}
