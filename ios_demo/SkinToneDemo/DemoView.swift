import PhotosUI
import SkinToneKit
import SwiftUI

@MainActor
struct DemoView: View {
  @StateObject private var model = DemoModel()
  @State private var picked: PhotosPickerItem?

  var body: some View {
    ScrollView {
      VStack(spacing: 12) {
        outcome
        actions.disabled(model.screen == .working)
      }
      .frame(maxWidth: .infinity)
      .padding(24)
    }
    .fullScreenCover(isPresented: $model.showsCamera) {
      CameraView { photo in
        model.showsCamera = false
        // JPEG carries the orientation and the colour profile, as a picked photo does.
        if let photo { model.analyse { photo.jpegData(compressionQuality: 1) } }
      }
      .ignoresSafeArea()
    }
    .onChange(of: picked) { item in
      guard let item else { return }
      picked = nil
      model.analyse { try await item.loadTransferable(type: Data.self) }
    }
  }

  @ViewBuilder private var outcome: some View {
    switch model.screen {
    case .start:
      Text("Face a window, in even light. The photo never leaves this phone.")
    case .cameraDenied:
      Text("The app may not use the camera. Allow it in Settings, or pick a photo.")
    case .working:
      ProgressView("Working")
    case .noFace:
      Text("No face was found. Look straight at the camera, with both eyes in view.")
    case .retake(let advice):
      ForEach(advice, id: \.self) { Text($0.message) }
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
      if UIImagePickerController.isCameraDeviceAvailable(.front) {
        Button("Take a selfie") { Task { await model.openCamera() } }
          .buttonStyle(.borderedProminent)
      }
      PhotosPicker("Pick a photo", selection: $picked, matching: .images)
        .buttonStyle(.bordered)
      if let inputs = referenceCases {
        Button("Run the self-test") { model.selfTest(inputs: inputs) }
      }
    }
  }
}
