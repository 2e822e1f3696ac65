import CoreGraphics
import CoreVideo
import Foundation
import ImageIO

/// Estimates skin colour from a selfie, on the phone. As an actor it works off the main thread.
public actor SkinTone {
  private let shared: Shared<Estimator>
  private let canvas = Canvas()

  public init(accelerator: Accelerator = .cpu) async throws {
    let skinTone = try await CompiledPackage(Packaged.skinTone)
    let faceFinder = try await CompiledPackage(Packaged.faceFinder)
    let photoQuality = try await CompiledPackage(Packaged.photoQuality)
    // Compiled now, because a camera's queue cannot wait for that. It is loaded only if it is used.
    let skinReference = try await CompiledPackage(Packaged.skinReference)
    // The other graphs' small runs each wait for the last, so other units have nothing to gain.
    let estimator = try Estimator(
      skinTone: skinTone.engine(on: accelerator), faceFinder: faceFinder.engine(on: .cpu),
      photoQuality: photoQuality.engine(on: .cpu),
      skinReference: { try skinReference.engine(on: .cpu) })
    shared = Shared(estimator)
  }

  /// The colour of the largest face, or why there is none. Any colour space will do. A `reference`
  /// marks a surface of known colour, by which the answer is corrected.
  public func estimate(
    image: CGImage, orientation: CGImagePropertyOrientation = .up, reference: Reference? = nil
  ) throws -> Outcome {
    try canvas.read(image, orientation: orientation) { picture in
      try shared.use { try $0.estimate(picture, reference: reference) }
    }
  }

  /// The same for a camera's frame: 32BGRA, or 420YpCbCr8BiPlanar in either range.
  ///
  /// A pixel buffer is not `Sendable`, so this runs on the caller's queue, and blocks it.
  public nonisolated func estimate(
    pixelBuffer: CVPixelBuffer, orientation: CGImagePropertyOrientation = .up,
    reference: Reference? = nil
  ) throws -> Outcome {
    try shared.use {
      let work = Estimating(estimator: $0, reference: reference)
      return try readPixels(pixelBuffer, orientation: orientation, with: work)
    }
  }

  /// The same for one camera's frames, in order. It starts from the last frame's eyes.
  public nonisolated func follow(
    pixelBuffer: CVPixelBuffer, orientation: CGImagePropertyOrientation = .up,
    reference: Reference? = nil
  ) throws -> Outcome {
    try shared.use {
      let work = Estimating(estimator: $0, reference: reference, follows: true)
      return try readPixels(pixelBuffer, orientation: orientation, with: work)
    }
  }

  /// With eyes from your own detector, in an upright image's pixels from the top left (Vision
  /// measures from the bottom left). Throws a `Refusal` if the face there gets no colour.
  public func estimate(
    image: CGImage, leftEye: CGPoint, rightEye: CGPoint, reference: Reference? = nil
  ) throws -> Estimate {
    let (left, right) = (Point(x: leftEye.x, y: leftEye.y), Point(x: rightEye.x, y: rightEye.y))
    return try canvas.read(image) { picture in
      try shared.use {
        try $0.estimate(picture, leftEye: left, rightEye: right, reference: reference)
      }.get()
    }
  }

  /// Orders any catalogue around the colour at `sliderPosition`, from -1 to 1. Runs no model.
  public nonisolated func rank(
    _ result: some SkinColour, shades: [Shade], sliderPosition: Double = 0
  ) -> Ranking {
    result.rank(shades, sliderPosition: sliderPosition)
  }
}

private struct Estimating: PictureWork {
  let estimator: Estimator
  let reference: Reference?
  var follows = false

  func run(_ picture: Picture<some Pixels>) throws -> Outcome {
    try follows
      ? estimator.follow(picture, reference: reference)
      : estimator.estimate(picture, reference: reference)
  }
}
