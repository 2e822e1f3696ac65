import AVFoundation
import Combine
import SkinToneKit

/// Nil in a release build, which leaves the reference cases out.
let referenceCases = Bundle.main.url(forResource: "verify", withExtension: nil)

/// Holds the screen, and does all work off the main thread.
@MainActor
final class DemoModel: ObservableObject {
  @Published var screen = Screen.start
  @Published private(set) var camera: Camera?

  func openCamera() async {
    screen = .working
    guard await AVCaptureDevice.requestAccess(for: .video) else { return show(.cameraDenied) }
    do {
      let opened = try Camera(skinTone: await SkinTone())
      camera = opened
      screen = .camera(.init())
      for await next in opened.screens where camera === opened { show(next) }
    } catch {
      show(.failed(error.localizedDescription))
    }
  }

  /// Any screen but the camera's stops the camera.
  func show(_ next: Screen) {
    screen = next
    if case .camera = next { return }
    camera?.stop()
    camera = nil
  }

  func analyse(_ read: @escaping @Sendable () async throws -> Data?) {
    work {
      guard let file = try await read() else { throw CocoaError(.fileReadUnknown) }
      let outcome = try await SkinTone().estimate(image: decodePhoto(file))
      return Screen.showing(outcome, shades: Bundled.shades)
    }
  }

  func selfTest(cases: URL) {
    work {
      let results = try await SkinTone.selfTest(cases: cases)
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
