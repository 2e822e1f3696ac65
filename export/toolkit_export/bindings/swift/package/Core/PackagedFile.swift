/// A model file among this package's resources, and the tensors that it takes.
struct PackagedFile: Sendable {
  /// By the names that an `.npy` file has for them.
  enum InputType: String, Sendable {
    case image = "'|u1'"
    case float32 = "'<f4'"
    case int32 = "'<i4'"
  }

  struct Input: Sendable {
    let name: String
    let shape: [Int]
    let type: InputType
    /// The path of its reference cases below the bundle's `verify` folder.
    let cases: String
  }

  let name: String
  let modelId: String
  let precision: String
  let inputs: [Input]
}
