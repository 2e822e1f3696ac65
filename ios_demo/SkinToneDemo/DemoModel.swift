import AVFoundation
import Combine
import SkinToneKit

/// Nil in a release build, which leaves the reference cases out.
let referenceCases = Bundle.main.url(forResource: "inputs", withExtension: "npy")

/// Holds the screen, and does all work off the main thread.
@MainActor
final class DemoModel: ObservableObject {
  @Published var screen = Screen.start
  @Published var showsCamera = false

  func openCamera() async {
    showsCamera = await AVCaptureDevice.requestAccess(for: .video)
    if !showsCamera { screen = .cameraDenied }
  }

  func analyse(_ read: @escaping @Sendable () async throws -> Data?) {
    work {
      guard let file = try await read() else { throw CocoaError(.fileReadUnknown) }
      let photo = try decodePhoto(file)
      return try await Screen.showing(findEyes(in: photo), shades: Bundled.shades) { eyes in
        let skinTone = try await SkinTone()
        return try await skinTone.estimate(
          image: photo, leftEye: CGPoint(x: eyes.left.x, y: eyes.left.y),
          rightEye: CGPoint(x: eyes.right.x, y: eyes.right.y))
      }
    }
  }

  func selfTest(inputs: URL) {
    work {
      let results = try await SkinTone.selfTest(inputs: inputs)
      let file = URL.temporaryDirectory.appendingPathComponent("results.json")
      try results.json().write(to: file, options: .atomic)
      return .tested(summary: results.summary, file: file)
    }
  }

  private func work(_ next: @escaping @Sendable () async throws -> Screen) {
    screen = .working
    Task {
      do {
        screen = try await Task.detached(operation: next).value
      } catch {
        screen = .failed(error.localizedDescription)
      }
    }
  }
}
