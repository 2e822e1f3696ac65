/// From a picture to a colour or a refusal, on any engines. It follows photos/crop.py.
final class Estimator {
  private let model: SkinToneModel
  private let finder: Finder
  private let quality: PhotoQualityModel
  private let corrector: Corrector
  private let track = Track()
  private var crop = [UInt8](repeating: 0, count: SkinToneModel.inputSize)

  init(
    skinTone: any Engine, faceFinder: any Engine, photoQuality: any Engine,
    skinReference: @escaping () throws -> any Engine
  ) {
    model = SkinToneModel(engine: skinTone)
    finder = Finder(engine: faceFinder)
    quality = PhotoQualityModel(engine: photoQuality)
    corrector = Corrector(load: skinReference)
  }

  func estimate(_ picture: Picture<some Pixels>, reference: Reference? = nil) throws -> Outcome {
    try corrected(judge(picture, finder.search(picture)), picture, by: reference)
  }

  func follow(_ picture: Picture<some Pixels>, reference: Reference? = nil) throws -> Outcome {
    let plain = try track.next { near in
      let faces = try near.map { try finder.examine(picture, $0).map { [$0] } ?? [] }
      return try judge(picture, faces ?? finder.search(picture), samples: Rules.liveSamples)
    }
    return try corrected(plain, picture, by: reference)
  }

  /// The eyes may come in either order: detectors disagree on whose left is meant.
  func estimate(
    _ picture: Picture<some Pixels>, leftEye: Point, rightEye: Point, reference: Reference? = nil
  ) throws -> Outcome {
    let inOrder = (leftEye.x, leftEye.y) <= (rightEye.x, rightEye.y)
    let (left, right) = inOrder ? (leftEye, rightEye) : (rightEye, leftEye)
    let face = Face(eyes: Eyes(left: left, right: right))
    return try corrected(judge(picture, [face]), picture, by: reference)
  }

  private func judge(
    _ picture: Picture<some Pixels>, _ faces: [Face], samples: Int = Rules.maxSamples
  ) throws -> Outcome {
    guard let face = faces.max(by: { $0.eyes.distance < $1.eyes.distance }) else {
      return .failure(.noFace)
    }
    let eyes = face.eyes
    guard picture.holds(eyes.left), picture.holds(eyes.right) else { return .failure(.eyeOutside) }
    guard eyes.distance >= Rules.minEyeDistance else { return .failure(.tooSmall) }
    if face.covered { return .failure(.cheeksCovered) }
    picture.align(eyes, most: samples, into: &crop)
    let (flaws, most) = (try quality.run(crop), Float(Rules.maxFlaw))
    try flaws.byName.checkFinite()
    if flaws.noColour > most { return .failure(.noColour) }
    let outputs = try model.run(crop)
    try outputs.byName.checkFinite()
    let advice = try Advice.allCases.filter {
      try flaws.byName.floats.tensor($0.rawValue, size: 1)[0] > most
    }
    return .success(Estimate(outputs: outputs, advice: advice, eyes: eyes, facesFound: faces.count))
  }

  /// For the face that was judged last, which `crop` still holds.
  private func corrected(
    _ outcome: Outcome, _ picture: Picture<some Pixels>, by reference: Reference?
  )
    throws -> Outcome
  {
    guard let reference, case .success(let plain) = outcome else { return outcome }
    return try corrector.correct(plain, crop: crop, picture: picture, by: reference)
  }
}
