import PhotosUI
import SkinToneKit
import SwiftUI

@MainActor
struct DemoView: View {
  @StateObject private var model = DemoModel()
  @State private var picked: PhotosPickerItem?

  var body: some View {
    if case .camera(let screen) = model.screen, let camera = model.camera {
      CameraView(capture: camera.capture, screen: screen) { model.show($0) }
    } else {
      page
    }
  }

  private var page: some View {
    ScrollView {
      VStack(spacing: 12) {
        outcome
        actions.disabled(model.screen == .working)
      }
      .frame(maxWidth: .infinity)
      .padding(24)
    }
    .onChange(of: picked) { item in
      guard let item else { return }
      picked = nil
      model.analyse { try await item.loadTransferable(type: Data.self) }
    }
  }

  @ViewBuilder private var outcome: some View {
    switch model.screen {
    case .start, .camera:
      Text("Face a window, in even light. No picture leaves this phone.")
    case .cameraDenied:
      Text("The app may not use the camera. Allow it in Settings, or pick a photo.")
    case .working:
      ProgressView("Working")
    case .refused(let reason):
      Text(reason.message)
    case .failed(let reason):
      Text("That did not work: \(reason)")
    case .tested(let summary, let file):
      Text(summary)
      Text(verbatim: "Judge the file with: toolkit check BUNDLE --results FILE")
      ShareLink("Share the results file", item: file)
    case .colour(let colour):
      ColourView(screen: Binding(get: { colour }, set: { model.screen = .colour($0) }))
    }
  }

  private var actions: some View {
    VStack(spacing: 12) {
      if Camera.front != nil {
        Button("Use the camera") { Task { await model.openCamera() } }
          .buttonStyle(.borderedProminent)
      }
      PhotosPicker("Pick a photo", selection: $picked, matching: .images)
        .buttonStyle(.bordered)
      if let cases = referenceCases {
        Button("Run the self-test") { model.selfTest(cases: cases) }
      }
    }
  }
}
