import Foundation

/// Sends the self-test's cases down the path that a photo takes. `picture` wraps RGB bytes.
func photoRoutes(picture: @escaping (Data) throws -> any Picture) -> [String: Route] {
  func route(_ engine: any Engine) -> (Data) throws -> Tensors {
    let estimator = Estimator(engine: engine)
    return { rgb in
      try estimator.unchecked(picture(rgb), leftEye: Rules.leftEye, rightEye: Rules.rightEye)
        .outputs.byName
    }
  }
  return [Packaged.skinTone.name: route]
}
