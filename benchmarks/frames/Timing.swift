// Swift's program for frame_speed.py, which says what it takes and prints.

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

private final class StockRoute {
  private let blazeFace = LiteRTEngine("BlazeFace", gain: 2 / 255, offset: -1)
  private let resNet = LiteRTEngine("ResNet")
  private let anchors: [Double]
  private var rgb = [UInt8](repeating: 0, count: 128 * 128 * 3)

  init() throws {
    let text = try String(contentsOfFile: "anchors.txt", encoding: .utf8)
    anchors = text.split(separator: "\n").map { Double($0)! }
  }

  func read(_ frame: Picture<some Pixels>, samples: Int) -> (Eyes, [Int]) {
    let origin = Point(x: Double(frame.width - frame.height) / 2, y: 0)
    let step = Point(x: Double(frame.height) / 128, y: 0)
    frame.resample(View(origin: origin, step: step, size: 128), most: 1, into: &rgb)
    blazeFace.write(.image(rgb), to: "input")
    let outputs = blazeFace.run().floats
    let (scores, boxes) = (outputs["classificators"]!, outputs["regressors"]!)
    let best = scores.indices.max { scores[$0] < scores[$1] }!
    let anchor = Point(x: anchors[2 * best], y: anchors[2 * best + 1])
    func point(_ x: Int) -> Point {
      let shift = Point(x: Double(boxes[16 * best + x]), y: Double(boxes[16 * best + x + 1]))
      return origin.plus(step.times(anchor.plus(shift)))
    }
    let eyes = Eyes(left: point(4), right: point(6))
    frame.resample(View(eyes, at: Rules.cropEyes, size: 128), most: samples, into: &rgb)
    resNet.write(.image(rgb), to: "args_0")
    let mean = resNet.run().floats["mean"]!.map(Double.init)
    let distances = Bundled.shades.map {
      $0.lab.minus(Lab(l: mean[0], a: mean[1], b: mean[2])).length
    }
    return (eyes, distances.indices.sorted { distances[$0] < distances[$1] })
  }
}

/// Of all this process's threads. Unlike the clock, it stands still while other programs run.
private func processorMicroseconds() -> Double {
  var time = timespec()
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
  return Double(time.tv_sec) * 1e6 + Double(time.tv_nsec) / 1e3
}

private func takeTurns<Stored: Pixels>(_ frames: [Picture<Stored>], seconds: Double) throws {
  let stock = try StockRoute()
  let ours = Estimator(
    skinTone: LiteRTEngine("SkinTone"), faceFinder: LiteRTEngine("FaceFinder"),
    photoQuality: LiteRTEngine("PhotoQuality"), skinReference: { LiteRTEngine("SkinReference") })
  func ranked(_ seen: Estimate) -> (Eyes, [Int]) {
    (seen.eyes, seen.rank(Bundled.shades).matches.map(\.index))
  }
  let routes: [(Picture<Stored>) throws -> (Eyes, [Int])] = [
    { stock.read($0, samples: Rules.maxSamples) },
    { stock.read($0, samples: 1) },
    { try ranked(ours.estimate($0).get()) },
    { try ranked(ours.follow($0).get()) },
  ]
  let (end, count) = (processorMicroseconds() + seconds * 1e6, Rules.mostFollowed + 1)
  while processorMicroseconds() < end {
    for (number, route) in routes.enumerated() {
      let eye = try route(frames[1]).0.left  // warms the caches
      let start = processorMicroseconds()
      for index in 0..<count { _ = try route(frames[index % 2]) }
      print(number, eye.x, eye.y, (processorMicroseconds() - start) / Double(count))
    }
  }
}

@main
struct Timing {
  static func main() throws {
    let given = CommandLine.arguments
    let (rows, columns, layout) = (Int(given[1])!, Int(given[2])!, given[3])
    let starts = try [0, 1].map { (number: Int) in
      let data = try Data(contentsOf: URL(fileURLWithPath: "\(rows)-\(number).\(layout)"))
      let bytes = UnsafeMutablePointer<UInt8>.allocate(capacity: data.count)
      data.copyBytes(to: bytes, count: data.count)
      return UnsafeRawPointer(bytes)
    }
    func time(_ pixels: [some Pixels]) throws {
      let frames = pixels.map { Picture(pixels: $0, columns: columns, rows: rows, orientation: 6) }
      try takeTurns(frames, seconds: Double(given[4])!)
    }
    if layout == "BGRA" {
      return try time(starts.map { BGRAPixels(plane: Plane(start: $0, bytesPerRow: columns * 4)) })
    }
    try time(
      starts.map {
        YCbCrPixels(
          luma: Plane(start: $0, bytesPerRow: columns),
          chroma: Plane(start: $0 + columns * rows, bytesPerRow: columns),
          matrix: YCbCrPixels.bt601, videoRange: false)
      })
  }
}
