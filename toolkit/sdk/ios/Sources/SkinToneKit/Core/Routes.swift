import Foundation

/// Sends the self-test's cases down the path that a photo takes. `align` turns a case's RGB bytes
/// into a picture, and that into the crop.
func photoRoutes(align: @escaping (Data, inout [UInt8]) throws -> Void) -> [String: Route] {
  func route(_ engine: any Engine) -> (Data) throws -> Tensors {
    var crop = [UInt8](repeating: 0, count: SkinToneModel.inputSize)
    return { rgb in
      try align(rgb, &crop)
      return try SkinToneModel(engine: engine).run(crop).byName
    }
  }
  return [Packaged.skinTone.name: route]
}
