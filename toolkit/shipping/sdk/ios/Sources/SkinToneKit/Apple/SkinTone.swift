import CoreGraphics

/// Estimates skin colour from a selfie, on the phone. As an actor it works off the main thread.
public actor SkinTone {
  private let estimator: Estimator

  public init(accelerator: Accelerator = .cpu) async throws {
    let model = try await CompiledPackage(Packaged.skinTone)
    estimator = Estimator(engine: try model.engine(on: accelerator))
  }

  /// `image` must be upright; any colour space will do. The eyes are in its pixels, measured from
  /// the top left (Vision measures from the bottom left).
  public func estimate(image: CGImage, leftEye: CGPoint, rightEye: CGPoint) throws -> Estimate {
    try estimator.estimate(
      image, leftEye: Point(x: leftEye.x, y: leftEye.y),
      rightEye: Point(x: rightEye.x, y: rightEye.y))
  }

  /// Orders any catalogue around the colour at `sliderPosition`, from -1 to 1. Runs no model.
  public nonisolated func rank(
    _ result: Estimate, shades: [Shade], sliderPosition: Double = 0
  ) -> Ranking {
    result.rank(shades, sliderPosition: sliderPosition)
  }
}
