import AVFoundation
import SwiftUI
import UIKit

/// The live front camera, with advice over it.
struct CameraView: View {
  let capture: AVCaptureSession
  let screen: Screen.Camera
  let onLeave: (Screen) -> Void

  var body: some View {
    ZStack(alignment: .bottom) {
      LivePicture(capture: capture).ignoresSafeArea().accessibilityLabel("Camera preview")
      VStack(spacing: 12) {
        if screen.severalFaces {
          Text("There are several faces. Show only yours.")
        } else if screen.advice.isEmpty {
          let disagree = screen.soFar?.estimate.disagree == true
          Text(disagree ? disagreement : "Measuring. Look at the camera.")
        } else {
          ForEach(screen.advice, id: \.self) { Text($0) }
        }
        HStack(spacing: 24) {
          Button("Cancel") { onLeave(.start) }
          Button("Finish now") { if let colour = screen.soFar { onLeave(.colour(colour)) } }
            .buttonStyle(.borderedProminent)
            .disabled(screen.soFar == nil)
        }
      }
      .frame(maxWidth: .infinity)
      .padding(16)
      .background(.regularMaterial, in: RoundedRectangle(cornerRadius: 12))
      .padding(24)
    }
  }
}

private struct LivePicture: UIViewRepresentable {
  let capture: AVCaptureSession

  func makeUIView(context: Context) -> PreviewView {
    let view = PreviewView()
    view.preview?.session = capture
    // The whole frame is read, so all of it must show: a face off the screen would get the colour.
    view.preview?.videoGravity = .resizeAspect
    return view
  }

  func updateUIView(_ view: PreviewView, context: Context) {}
}

private final class PreviewView: UIView {
  override class var layerClass: AnyClass { AVCaptureVideoPreviewLayer.self }

  var preview: AVCaptureVideoPreviewLayer? { layer as? AVCaptureVideoPreviewLayer }

  override func layoutSubviews() {
    super.layoutSubviews()
    // The two enumerations number the orientations alike.
    if let number = window?.windowScene?.interfaceOrientation.rawValue, number > 0,
      let orientation = AVCaptureVideoOrientation(rawValue: number)
    {
      preview?.connection?.videoOrientation = orientation
    }
  }
}
