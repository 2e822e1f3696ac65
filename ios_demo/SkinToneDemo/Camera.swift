import AVFoundation
import ImageIO
import SkinToneKit

/// Feeds the front camera's frames to a `Scan`. No frame is stored. Only `queue` changes its state.
final class Camera: NSObject, AVCaptureVideoDataOutputSampleBufferDelegate, @unchecked Sendable {
  let capture = AVCaptureSession()
  /// What to show after each frame that counts. It ends once the camera has stopped.
  let screens: AsyncStream<Screen>
  private let show: AsyncStream<Screen>.Continuation
  private let queue = DispatchQueue(label: "camera")
  private let skinTone: SkinTone
  private var scan = Scan(shades: Bundled.shades)

  static var front: AVCaptureDevice? {
    AVCaptureDevice.default(.builtInWideAngleCamera, for: .video, position: .front)
  }

  init(skinTone: SkinTone) throws {
    guard let device = Self.front else { throw CocoaError(.featureUnsupported) }
    let input = try AVCaptureDeviceInput(device: device)
    self.skinTone = skinTone
    (screens, show) = AsyncStream.makeStream(of: Screen.self, bufferingPolicy: .bufferingNewest(1))
    super.init()
    let output = AVCaptureVideoDataOutput()
    let format = kCVPixelFormatType_420YpCbCr8BiPlanarFullRange
    output.videoSettings = [kCVPixelBufferPixelFormatTypeKey as String: format]
    output.setSampleBufferDelegate(self, queue: queue)
    guard capture.canAddInput(input), capture.canAddOutput(output) else {
      throw CocoaError(.featureUnsupported)
    }
    capture.addInput(input)
    capture.addOutput(output)
    capture.sessionPreset = .vga640x480
    queue.async { self.capture.startRunning() }
  }

  func stop() {
    show.finish()
    queue.async { self.capture.stopRunning() }
  }

  func captureOutput(
    _ output: AVCaptureOutput, didOutput sampleBuffer: CMSampleBuffer,
    from connection: AVCaptureConnection
  ) {
    guard let buffer = sampleBuffer.imageBuffer else { return }
    do {
      let next = try scan.next(seconds: sampleBuffer.presentationTimeStamp.seconds) {
        // For a phone held upright. A face that lies sideways is found too.
        try skinTone.follow(pixelBuffer: buffer, orientation: .leftMirrored)
      }
      if let next { show.yield(next) }
    } catch {
      show.yield(.failed(error.localizedDescription))
    }
  }
}
