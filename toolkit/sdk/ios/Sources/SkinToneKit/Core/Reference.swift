import Foundation

/// A rectangle in the upright picture's pixels, from its top left, and the colour of the surface
/// that fills it.
public struct Reference: Equatable, Sendable {
  /// White office paper.
  public static let paper = Rules.paperLab

  public let x: Double
  public let y: Double
  public let width: Double
  public let height: Double
  public let lab: Lab

  /// Throws for an empty rectangle, and for a surface too dark or too vivid to measure the light.
  public init(x: Double, y: Double, width: Double, height: Double, lab: Lab = paper) throws {
    guard [x, y, width, height].allSatisfy(\.isFinite), min(width, height) > 0 else {
      throw ModelError(
        "The reference is \(x), \(y), \(width), \(height). Give a width and a height above 0, and "
          + "only finite numbers.")
    }
    let (least, most) = (Rules.minReferenceLightness, Rules.maxReferenceChroma)
    guard (least...100).contains(lab.l), hypot(lab.a, lab.b) <= most else {
      throw ModelError(
        "The reference's colour is \(lab). Use a surface with L* from \(least) to 100 and chroma "
          + "up to \(most).")
    }
    (self.x, self.y, self.width, self.height, self.lab) = (x, y, width, height, lab)
  }

  fileprivate func misplacement(in picture: Picture<some Pixels>, eyes: Eyes) -> Refusal? {
    let end = Point(x: x + width, y: y + height)
    guard picture.holds(Point(x: x, y: y)), picture.holds(end) else { return .referenceOutside }
    guard min(width, height) >= Double(Rules.minReferenceSide) else { return .referenceTooSmall }
    let face = eyes.middle.plus(eyes.right.minus(eyes.left).times(Point(x: 0, y: Rules.faceDrop)))
    let nearest = Point(x: face.x.held(from: x, to: end.x), y: face.y.held(from: y, to: end.y))
    return nearest.minus(face).length < Rules.faceRadius * eyes.distance ? .referenceOnFace : nil
  }

  /// The largest squares that the rectangle holds, from its start to its end, one below the other.
  fileprivate func patch(of picture: Picture<some Pixels>) -> [UInt8] {
    let (side, size) = (min(width, height), Rules.patchSide)
    var square = [UInt8](repeating: 0, count: size * size * 3)
    return (0..<Rules.patchSquares).flatMap { (index: Int) -> [UInt8] in
      let share = Double(index) / Double(Rules.patchSquares - 1)
      let corner = Point(x: x + share * (width - side), y: y + share * (height - side))
      let view = View(origin: corner, step: Point(x: side / Double(size), y: 0), size: size)
      picture.resample(view, most: Rules.patchSamples, into: &square)
      if picture.isDisplayP3 { convertDisplayP3(&square) }
      return square
    }
  }
}

/// Corrects an estimate by a known surface, around its graph. It follows photos/reference.py.
final class Corrector {
  private let load: () throws -> any Engine
  private var loaded: SkinReferenceModel?

  /// The first correction calls `load`.
  init(load: @escaping () throws -> any Engine) { self.load = load }

  /// `crop` is what the skin model saw.
  func correct(_ prior: Estimate, crop: [UInt8], picture: Picture<some Pixels>, by known: Reference)
    throws -> Outcome
  {
    if let refusal = known.misplacement(in: picture, eyes: prior.eyes) { return .failure(refusal) }
    let model = try loaded ?? SkinReferenceModel(engine: load())
    loaded = model
    let outputs = try model.run(
      image: crop, patch: known.patch(of: picture), priorLab: prior.outputs.lab,
      priorCovariance: prior.outputs.covariance,
      referenceLab: [known.lab.l, known.lab.a, known.lab.b].map { Float($0) })
    try outputs.byName.checkFinite()
    let most = Float(Rules.maxFault)
    if outputs.clipped > most { return .failure(.referenceClipped) }
    if outputs.tooDark > most { return .failure(.referenceTooDark) }
    if outputs.uneven > most { return .failure(.referenceUneven) }
    if outputs.mismatched > most { return .failure(.referenceMismatched) }
    return .success(prior.corrected(by: known, lab: outputs.lab, covariance: outputs.covariance))
  }
}
