/// A model file among this package's resources, and the tensors that it takes.
struct PackagedFile: Sendable {
  struct Input: Sendable {
    let name: String
    let shape: [Int]
    let isImage: Bool
    /// The path of its reference cases below the bundle's `verify` folder.
    let cases: String
  }

  let name: String
  let modelId: String
  let precision: String
  let inputs: [Input]
}
