// Times both routes in turns, in the folder that frame_speed.py prepares.

import Foundation
import LiteRT

/// Gives a model each level times `gain`, plus `offset`.
private final class LiteRTEngine: Engine {
  private let session: OpaquePointer?
  private let gain, offset: Float
  private var input: [Float] = []

  init(_ name: String, gain: Float = 1, offset: Float = 0) {
    session = litert_open("\(name).tflite")
    (self.gain, self.offset) = (gain, offset)
  }

  func write(_ values: ModelInput, to name: String) {
    guard case .image(let rgb) = values else { fatalError("Every model here takes an image.") }
    if input.isEmpty { input = Array(repeating: 0, count: rgb.count) }
    input.withUnsafeMutableBufferPointer { [gain, offset] input in
      for index in rgb.indices { input[index] = Float(rgb[index]) * gain + offset }
    }
    litert_write(session, nil, input, Int32(input.count))
  }

  func run() -> Tensors {
    litert_run(session)
    var outputs = Tensors()
    for index in 0..<litert_output_count(session) {
      var values = [Float](repeating: 0, count: Int(litert_output_size(session, index)))
      litert_read(session, index, &values)
      outputs.floats[String(cString: litert_output_name(session, index))] = values
    }
    return outputs
  }
}

/// It does the least that gives shades: one sample for each of BlazeFace's pixels, the best anchor
/// without merging its neighbours, no advice, and a covariance that is not turned.
private final class StockRoute {
  private let blazeFace = LiteRTEngine("BlazeFace", gain: 2 / 255, offset: -1)
  private let resNet = LiteRTEngine("ResNet")
  private var rgb = [UInt8](repeating: 0, count: 128 * 128 * 3)

  func eyes(in frame: Picture<some Pixels>) -> Eyes {
    let side = Double(max(frame.width, frame.height))
    let origin = Point(x: Double(frame.width) - side, y: Double(frame.height) - side).over(2)
    let step = Point(x: side / 128, y: 0)
    frame.resample(View(origin: origin, step: step, size: 128), most: 1, into: &rgb)
    blazeFace.write(.image(rgb), to: "input")
    let outputs = blazeFace.run().floats
    let (scores, boxes) = (outputs["classificators"]!, outputs["regressors"]!)
    let best = scores.indices.max { scores[$0] < scores[$1] }!
    // Two anchors in each of 16 x 16 cells, and then six in each of 8 x 8.
    let (cell, cells) = best < 512 ? (best / 2, 16) : ((best - 512) / 6, 8)
    let anchor = Point(x: Double(cell % cells) + 0.5, y: Double(cell / cells) + 0.5)
      .over(Double(cells) / 128)
    func point(_ x: Int) -> Point {
      let shift = Point(x: Double(boxes[16 * best + x]), y: Double(boxes[16 * best + x + 1]))
      return origin.plus(step.times(anchor.plus(shift)))
    }
    return Eyes(left: point(4), right: point(6))
  }

  func shades(for frame: Picture<some Pixels>, samples: Int) -> Ranking {
    frame.resample(View(eyes(in: frame), at: Rules.cropEyes, size: 128), most: samples, into: &rgb)
    resNet.write(.image(rgb), to: "image")
    let outputs = resNet.run().floats
    let (mean, sigma) = (outputs["mean"]!.map(Double.init), outputs["sigma"]!.map(Double.init))
    let spread = Matrix(
      l: Lab(l: sigma[0] * sigma[0], a: 0, b: 0), a: Lab(l: 0, a: sigma[1] * sigma[1], b: 0),
      b: Lab(l: 0, a: 0, b: sigma[2] * sigma[2]))
    let lab = Lab(l: mean[0], a: mean[1], b: mean[2])
    let answer = Combined(
      colour: Gaussian(lab: lab, spread: spread), advice: [], frames: 1, leftOut: [],
      settled: false, disagree: false)
    return answer.rank(Bundled.shades)
  }
}

/// Of all this process's threads. Unlike the clock, it stands still while other programs run.
private func processorMicroseconds() -> Double {
  var time = timespec()
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
  return Double(time.tv_sec) * 1e6 + Double(time.tv_nsec) / 1e3
}

private func compare(_ format: String, _ pixels: some Pixels, rounds: Int) throws {
  let frame = Picture(pixels: pixels, columns: 640, rows: 480, orientation: 6)
  let stock = StockRoute()
  let ours = Estimator(
    skinTone: LiteRTEngine("SkinTone"), faceFinder: LiteRTEngine("FaceFinder"),
    photoQuality: LiteRTEngine("PhotoQuality"), skinReference: { LiteRTEngine("SkinReference") })
  let (found, theirs) = (try ours.estimate(frame).get().eyes, stock.eyes(in: frame))
  precondition(found.middle.minus(theirs.middle).length < found.distance / 4, "The eyes differ.")
  let routes: [(String, () throws -> Ranking)] = [
    ("BlazeFace and the ResNet", { stock.shades(for: frame, samples: Rules.maxSamples) }),
    ("…with one sample a crop pixel", { stock.shades(for: frame, samples: 1) }),
    ("The package", { try ours.estimate(frame).get().rank(Bundled.shades) }),
  ]
  var times = routes.map { _ in [Double]() }
  for _ in 0..<rounds {
    for (index, route) in routes.enumerated() {
      _ = try route.1()  // warms the caches
      let start = processorMicroseconds()
      _ = try route.1()
      times[index].append(processorMicroseconds() - start)
    }
  }
  let medians = times.map { $0.sorted()[rounds / 2] }
  print("\(format), eyes \(Int(found.distance)) pixels apart, \(Bundled.shades.count) shades")
  for (route, median) in zip(routes, medians) {
    let figures = String(format: "%7.0f µs %5.2f times as fast", median, medians[0] / median)
    print("  \(route.0.padding(toLength: 32, withPad: " ", startingAt: 0))\(figures)")
  }
}

@main
struct FrameSpeed {
  static func main() throws {
    let rounds = Int(CommandLine.arguments[1])!
    try Data(contentsOf: URL(fileURLWithPath: "frame.bgra")).withUnsafeBytes { bytes in
      let plane = Plane(start: bytes.baseAddress!, bytesPerRow: 640 * 4)
      try compare("BGRA", BGRAPixels(plane: plane), rounds: rounds)
    }
    try Data(contentsOf: URL(fileURLWithPath: "frame.420")).withUnsafeBytes { bytes in
      let luma = Plane(start: bytes.baseAddress!, bytesPerRow: 640)
      let chroma = Plane(start: bytes.baseAddress! + 640 * 480, bytesPerRow: 640)
      let pixels = YCbCrPixels(
        luma: luma, chroma: chroma, matrix: YCbCrPixels.bt601, videoRange: false)
      try compare("4:2:0", pixels, rounds: rounds)
    }
  }
}
